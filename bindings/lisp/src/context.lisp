;;;; Devices, the context that WITH-DEVICE binds, and the faults that kernels report through it.

(in-package #:satom)

(defstruct (device (:copier nil))
  name
  sm                                    ; 0 for the CPU
  memory-bytes
  (allocations (make-hash-table :synchronized t)) ; each ALLOCATION, by its address
  handle)                               ; NIL once a saved image has been restarted

(cffi:defcstruct device-info
  (size :size) (name :string) (model :string) (cuda-ordinal :int) (sm :int) (processors :int)
  (memory-bytes :uint64) (shared-bytes :uint64))

(defvar *devices* (make-hash-table :synchronized t) "Each open device, by its handle's address.")

(defun describe-device (handle)
  (with-struct (info device-info)
    (call "satom_device_describe" :pointer handle :pointer info)
    (cffi:with-foreign-slots ((name sm memory-bytes) info (:struct device-info))
      (make-device :name name :sm sm :memory-bytes memory-bytes :handle handle))))

(defun find-device (name)
  (when (device-p name)
    (return-from find-device name))
  (unless (and (typep name '(or string keyword)) (not (find (code-char 0) (string name))))
    (fail "~S is not a device's name. Use \"cpu\" or \"cuda:N\"." name))
  (let ((handle (call-giving :pointer "satom_device_open" :string (string-downcase name))))
    (sb-ext:with-locked-hash-table (*devices*)
      (values (alexandria:ensure-gethash (cffi:pointer-address handle) *devices*
                                         (describe-device handle))))))

(defun gpu-p (device)
  (plusp (device-sm device)))

(defun list-devices ()
  "The names of this machine's devices, GPUs first."
  (cffi:with-foreign-object (count :int)
    (call-for :int "satom_cuda_device_count" :pointer count)
    (append (loop for n below (cffi:mem-ref count :int) collect (format nil "cuda:~D" n))
            (list "cpu"))))

;;; Contexts

(defstruct (context (:copier nil))
  "Every context wraps its device's default stream, so work runs in the order in which it was asked
for. Each has its own reports and globals, though."
  device
  stream                                ; NIL once it is closed
  thread outer                          ; where CREATE-CUDA-CONTEXT made it, and *CONTEXT* there
  (globals (make-hash-table :test 'eq :synchronized t)) ; the address of each GLOBAL in use
  faults                                ; a fault record on the device, from the first launch on
  launched)                             ; whether the record may have changed since it was read

(defmethod print-object ((context context) stream)
  (print-unreadable-object (context stream :type t :identity t)
    (format stream "on ~A" (device-name (context-device context)))))

(defvar *context* nil "WITH-DEVICE's, or else USE-DEVICE's.")

(sb-ext:defglobal *created-contexts* '()
  "CREATE-CUDA-CONTEXT's, newest first. No function can bind *CONTEXT* for its caller's thread, and
to set it would change the context of all the others.")

(defun covers-p (created)
  (and (eq (context-thread created) sb-thread:*current-thread*)
       (eq (context-outer created) *context*)))

(defun forget-created (predicate)
  (atomic-update *created-contexts* #'remove-if predicate))

(defun current-context ()
  (or (find-if #'covers-p *created-contexts*) *context*))

(defun make-current (context)
  (setf *context* context)
  (forget-created #'covers-p))

(defun context ()
  (or (current-context)
      (fail "No device is current. Wrap the call in (WITH-DEVICE (\"cpu\") ...), or call ~
             USE-DEVICE.")))

(defun current-stream ()
  (or (context-stream (context))
      (fail "The current context has been destroyed.")))

(defun current-device ()
  "The current device's name, or NIL."
  (when-let (context (current-context))
    (device-name (context-device context))))

(defun wrap-stream (device cuda-stream)
  (call-giving :pointer "satom_stream_wrap" :pointer (device-handle device) :pointer cuda-stream))

(defun destroy-stream (stream)
  (call-for :void "satom_stream_destroy" :pointer stream))

(defun open-context (name)
  (let ((device (find-device name)))
    (make-context :device device :stream (wrap-stream device (cffi:null-pointer)))))

(defstruct (allocation (:constructor allocation (address bytes owner)) (:copier nil))
  "OWNER is the context that frees it at its end, if any does."
  address bytes owner)

(defun allocations (device)
  (sb-ext:with-locked-hash-table ((device-allocations device))
    (alexandria:hash-table-values (device-allocations device))))

(defun free-buffer (device buffer)
  (remhash (cffi:pointer-address buffer) (device-allocations device))
  (call "satom_buffer_free" :pointer (device-handle device) :pointer buffer))

(defun close-context (context)
  (when-let (stream (shiftf (context-stream context) nil))
    (destroy-stream stream))
  (dolist (allocation (allocations (context-device context)))
    (when (eq (allocation-owner allocation) context)
      (free-buffer (context-device context) (cffi:make-pointer (allocation-address allocation))))))

(defun call-with-device (name function)
  (let ((*context* (open-context name)))
    (let ((opened *context*))
      (unwind-protect (multiple-value-prog1 (funcall function)
                        (make-current opened)
                        (synchronize-context))
        (close-context opened)))))

(defmacro with-device ((name) &body body)
  "Runs BODY with the device \"cpu\" or \"cuda:N\" current, and then waits for its work."
  `(call-with-device ,name (lambda () ,@body)))

(defvar *lasting-contexts* '()
  "USE-DEVICE's, one for each device. They stay open, since other threads may be using them.")

(defun use-device (name)
  "Makes a device current until further notice, as at the REPL. Returns its name."
  (make-current (or (find (find-device name) *lasting-contexts* :key #'context-device)
                    (first (push (open-context name) *lasting-contexts*))))
  (current-device))

(defun forget-devices ()
  "Nothing foreign survives in a saved image."
  (alexandria:maphash-values (lambda (device) (setf (device-handle device) nil)) *devices*)
  (clrhash *devices*)
  (setf *context* nil *lasting-contexts* '() *created-contexts* '()))

(pushnew 'forget-devices sb-ext:*init-hooks*)

;;; Buffers

(defun zero-buffer (buffer bytes)
  (call "satom_fill" :pointer (current-stream) :pointer buffer :uint8 0 :uint64 bytes))

(defun alloc-buffer (bytes &optional owner)
  "Zeroed memory on the current device."
  (let ((device (context-device (context))))
    ;; Linux may promise more, and then kill the process that touches it.
    (when (> bytes (device-memory-bytes device))
      (raise 'satom-error :status :out-of-memory
                          :cause (phrase "~:D bytes were asked for, and ~A has ~:D."
                                         bytes (device-name device) (device-memory-bytes device))))
    (let ((buffer (call-giving :pointer "satom_buffer_alloc"
                               :pointer (device-handle device) :uint64 bytes)))
      (alexandria:unwind-protect-case () (zero-buffer buffer bytes)
        (:abort (free-buffer device buffer)))
      (when (plusp bytes)
        (let ((address (cffi:pointer-address buffer)))
          (setf (gethash address (device-allocations device)) (allocation address bytes owner))))
      buffer)))

(defun copy-bytes (to from bytes)
  (call "satom_copy" :pointer (current-stream) :pointer to :pointer from :uint64 bytes))

;;; Faults

(defparameter *fault-record* '(:claimed :site :index :count :sink)
  "64-bit words. The first thread to meet a fault claims them. Stray accesses land in the sink,
which goes on for as long as the largest element, and is aligned for any.")

(defparameter *fault-record-bytes*
  (+ (* 8 (position :sink *fault-record*)) (reduce #'max *records* :key #'scalar-bytes)))

(defun fault-word (name)
  (position name *fault-record*))

(defvar *sites* (make-array 0 :adjustable t :fill-pointer t)
  "For each check in any kernel, a function from the index and count to a KERNEL-FAULT.")

(defun fault-record (context)
  (unless (context-faults context)
    (let ((record (alloc-buffer *fault-record-bytes* context)))
      (when (sb-ext:compare-and-swap (context-faults context) nil record)
        (free-buffer (context-device context) record))))
  (context-faults context))

(defun synchronize-context ()
  "Waits for the current device's work, and signals what went wrong in it."
  (let ((context (context))
        (bytes *fault-record-bytes*))
    (call "satom_stream_wait" :pointer (current-stream))
    (when (shiftf (context-launched context) nil)
      (cffi:with-foreign-pointer (record bytes)
        (copy-bytes record (context-faults context) bytes)
        (flet ((word (name) (cffi:mem-aref record :int64 (fault-word name))))
          (unless (zerop (word :claimed))
            (zero-buffer (context-faults context) bytes)
            (error (funcall (aref *sites* (word :site)) (word :index) (word :count)))))))))

;;; Objects that live on a device

(defstruct (resource (:constructor nil) (:copier nil))
  device
  handle)                               ; NIL once it is freed

(defun live-p (resource)
  (and (resource-handle resource) (device-handle (resource-device resource))))

(defun check-live (resource)
  (unless (live-p resource)
    (fail "~S ~:[has been freed~;was made before the image was saved~]."
          resource (resource-handle resource))))

(defun handle (resource)
  "The foreign pointer of a resource, which must be on the current device."
  (check-live resource)
  (unless (eq (resource-device resource) (context-device (context)))
    (fail "~S cannot be used on ~A, which is the current device." resource (current-device)))
  (resource-handle resource))

(defun take-handle (resource)
  "Marks a resource as freed, and gives the pointer to free."
  (check-live resource)
  (shiftf (resource-handle resource) nil))

(defun print-resource (resource stream &rest details)
  (print-unreadable-object (resource stream :type t)
    (format stream "~{~A ~}on ~A" details (device-name (resource-device resource)))))

(defmacro with-resource ((variable making free) &body body)
  "BODY may set VARIABLE, or free the resource early."
  (with-gensyms (resource)
    `(let ((,resource ,making))
       (unwind-protect (let ((,variable ,resource)) ,@body)
         (when (live-p ,resource) (,free ,resource))))))

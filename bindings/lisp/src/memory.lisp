;;;; Memory blocks: an array on the device, and its copy on the host.

(in-package #:satom)

(defstruct (memory-block (:include resource) (:copier nil))
  (element nil :read-only t)
  (size 0 :read-only t)
  host)

(defun memory-block-type (block)
  (scalar-name (memory-block-element block)))

(defmethod print-object ((block memory-block) stream)
  (print-resource block stream (memory-block-type block) (memory-block-size block)))

(defun memory-block-bytes (block)
  (* (memory-block-size block) (scalar-bytes (memory-block-element block))))

(defun memory-block-host-ptr (block)
  (check-live block)
  (memory-block-host block))

(defun memory-block-device-ptr (block)
  (check-live block)
  (memory-block-handle block))

(defun alloc-memory-block (type size)
  "SIZE elements of TYPE on the current device, and as many on the host. All are zero."
  (let* ((element (element-type type))
         (bytes (array-bytes element size))
         (device (context-device (context)))
         (buffer (alloc-buffer bytes)))
    (alexandria:unwind-protect-case ()
        (make-memory-block :device device :handle buffer :host (alloc-host-memory type size)
                           :element element :size size)
      (:abort (free-buffer device buffer)))))

(defun free-memory-block (block)
  "Waits for the block's device, which need not be current."
  (check-type block memory-block)
  (let ((buffer (take-handle block)))
    (unwind-protect (free-buffer (memory-block-device block) buffer)
      (free-host-memory (memory-block-host block))))
  nil)

(defmacro with-memory-block ((variable type size) &body body)
  "Binds VARIABLE to a new memory block, which is freed however BODY is left."
  `(with-resource (,variable (alloc-memory-block ,type ,size) free-memory-block) ,@body))

(defmacro with-memory-blocks (bindings &body body)
  "As WITH-MEMORY-BLOCK, for each (VARIABLE TYPE SIZE) in turn."
  (reduce (lambda (binding form) `(with-memory-block ,binding ,form))
          bindings
          :from-end t
          ;; They are bound once more, so that BODY's declarations reach them all.
          :initial-value `(let ,(loop for (variable) in bindings collect (list variable variable))
                            ,@body)))

(defun checked-index (block index)
  (unless (and (integerp index) (< -1 index (memory-block-size block)))
    (fail-type index `(integer 0 (,(memory-block-size block)))
               "The index ~S is outside ~S." index block))
  index)

(defun memory-block-aref (block index)
  "An element of the host's copy."
  (funcall (scalar-reader (memory-block-element block))
           (memory-block-host-ptr block) (checked-index block index)))

(defun (setf memory-block-aref) (value block index)
  (store-scalar (memory-block-element block) value
                (memory-block-host-ptr block) (checked-index block index)))

(defun sync-memory-block (block direction)
  "Copies all of BLOCK :HOST-TO-DEVICE or :DEVICE-TO-HOST. The latter waits, as SYNCHRONIZE-CONTEXT
does, and copies before it signals a fault."
  (let ((device (handle block))
        (host (memory-block-host block))
        (bytes (memory-block-bytes block)))
    (case direction
      (:host-to-device (copy-bytes device host bytes))
      (:device-to-host (copy-bytes host device bytes) (synchronize-context))
      (t (fail-type direction '(member :host-to-device :device-to-host)
                    "~S is not a direction. Use :HOST-TO-DEVICE or :DEVICE-TO-HOST." direction))))
  nil)

(defun lisp-element-type (scalar)
  "The second value says whether a Lisp vector of that type has the same bytes as a block."
  (let ((bits (scalar-bits scalar)))
    (ecase (scalar-kind scalar)
      ((:bool :vector :state) (values t nil))
      (:signed (values `(signed-byte ,bits) t))
      (:unsigned (values `(unsigned-byte ,bits) t))
      (:float (values (if (= bits 64) 'double-float 'single-float) (/= bits 16))))))

(defun same-bytes-p (sequence block)
  (multiple-value-bind (type same) (lisp-element-type (memory-block-element block))
    (and same (typep sequence `(simple-array ,type (*))))))

(defun copy-host-bytes (to from bytes)
  (call-for :pointer "memcpy" :pointer to :pointer from :size bytes))

(defun write-memory-block (block sequence)
  "Makes SEQUENCE the contents of BLOCK, on the host and on the device. Returns BLOCK."
  (unless (= (length sequence) (memory-block-size block))
    (fail "~D element~:P cannot fill ~S." (length sequence) block))
  (if (same-bytes-p sequence block)
      (cffi:with-pointer-to-vector-data (from sequence)
        (copy-host-bytes (memory-block-host-ptr block) from (memory-block-bytes block)))
      (let ((index -1))
        (map nil (lambda (value) (setf (memory-block-aref block (incf index)) value)) sequence)))
  (sync-memory-block block :host-to-device)
  block)

(defun read-memory-block (block)
  "Copies BLOCK from the device, and gives its elements as a fresh vector."
  (sync-memory-block block :device-to-host)
  (let ((vector (make-array (memory-block-size block)
                            :element-type (lisp-element-type (memory-block-element block)))))
    (if (same-bytes-p vector block)
        (cffi:with-pointer-to-vector-data (to vector)
          (copy-host-bytes to (memory-block-host block) (memory-block-bytes block)))
        (dotimes (index (length vector))
          (setf (aref vector index) (memory-block-aref block index))))
    vector))

;;;; Memory by its address alone. A device's address is an integer or a CFFI pointer.
;;;; Each is looked up among the allocations, so it has bounds just as a memory block does.

(in-package #:satom)

;;; On the device

(defun address-number (address)
  (if (cffi:pointerp address) (cffi:pointer-address address) address))

(defun locate (address)
  "The allocation of the current device that ADDRESS lies in, or NIL."
  (let ((device (context-device (context)))
        (number (address-number address)))
    (and (integerp number)
         (or (gethash number (device-allocations device))
             (find-if (lambda (allocation)
                        (< 0 (- number (allocation-address allocation))
                           (allocation-bytes allocation)))
                      (allocations device))))))

(defun device-array (address element)
  "Gives a CFFI pointer, and the number of ELEMENTs from there to the end of its allocation."
  (let ((allocation (locate address))
        (number (address-number address)))
    (unless allocation
      (fail "~S is not an address in the memory of ~A." address (current-device)))
    (unless (zerop (mod number (alignment element)))
      (fail "The address ~S is not aligned for the type ~A." address (scalar-name element)))
    (values (cffi:make-pointer number)
            (floor (- (+ (allocation-address allocation) (allocation-bytes allocation)) number)
                   (scalar-bytes element)))))

(defun alloc-device-memory (type count)
  "The address of COUNT zeros of TYPE. They last no longer than the current context."
  (let ((bytes (array-bytes (element-type type) count)))
    (when (zerop bytes)
      (fail "Device memory of no elements would have no address."))
    (cffi:pointer-address (alloc-buffer bytes (context)))))

(defun free-device-memory (address)
  (let ((allocation (locate address)))
    (unless (and allocation (allocation-owner allocation)
                 (= (allocation-address allocation) (address-number address)))
      (fail "~S is not from ALLOC-DEVICE-MEMORY on ~A, or has been freed."
            address (current-device)))
    (free-buffer (context-device (context)) (cffi:make-pointer (allocation-address allocation))))
  nil)

(defmacro with-memory ((variable making free) &body body)
  (with-gensyms (memory)
    `(let ((,memory ,making))
       (unwind-protect (let ((,variable ,memory)) ,@body)
         (,free ,memory)))))

(defmacro with-device-memory ((variable type count) &body body)
  `(with-memory (,variable (alloc-device-memory ,type ,count) free-device-memory) ,@body))

;;; On the host

(defun alloc-host-memory (type count)
  "A CFFI pointer to COUNT zeros of TYPE."
  (let* ((bytes (array-bytes (element-type type) count))
         (memory (and (typep bytes '(unsigned-byte 64))
                      (call-for :pointer "calloc" :size (max bytes 1) :size 1))))
    (when (or (not memory) (cffi:null-pointer-p memory))
      (raise 'satom-error :status :out-of-memory
                          :cause (phrase "The host cannot spare ~:D bytes." bytes)))
    memory))

(declaim (inline host-pointer))
(defun host-pointer (memory &optional null-ok)
  (unless (and (cffi:pointerp memory) (or null-ok (not (cffi:null-pointer-p memory))))
    (fail-type memory '(and cffi:foreign-pointer (not (satisfies cffi:null-pointer-p)))
               "~S does not point to host memory, as the result of ALLOC-HOST-MEMORY does." memory))
  memory)

(defun free-host-memory (memory)
  (call-for :void "free" :pointer (host-pointer memory t))
  nil)

(defmacro with-host-memory ((variable type count) &body body)
  `(with-memory (,variable (alloc-host-memory ,type ,count) free-host-memory) ,@body))

(defun host-memory-aref (memory type index)
  "Unchecked, as CFFI's MEM-AREF is."
  (funcall (scalar-reader (element-type type)) (host-pointer memory) index))

(defun (setf host-memory-aref) (value memory type index)
  (store-scalar (element-type type) value (host-pointer memory) index))

;;; Copies

(defun device-range (address type count)
  "A CFFI pointer for ADDRESS, and the bytes of COUNT elements, which must lie there."
  (let* ((element (element-type type))
         (bytes (array-bytes element count)))
    (multiple-value-bind (pointer room)
        (if (zerop count) (values (cffi:null-pointer) 0) (device-array address element))
      (when (> count room)
        (fail "The device's memory at ~S holds ~D of the type ~A, and the copy needs ~D."
              address room (scalar-name element) count))
      (values pointer bytes))))

(defun memcpy-host-to-device (address memory type count)
  (multiple-value-bind (pointer bytes) (device-range address type count)
    (copy-bytes pointer (host-pointer memory (zerop bytes)) bytes))
  nil)

(defun memcpy-device-to-host (memory address type count)
  "Waits, as SYNCHRONIZE-CONTEXT does."
  (multiple-value-bind (pointer bytes) (device-range address type count)
    (copy-bytes (host-pointer memory (zerop bytes)) pointer bytes))
  (synchronize-context)
  nil)

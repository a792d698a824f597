;;;; Compiles a kernel's source for a device, and launches it.

(in-package #:satom)

(defvar *definition-lock* (sb-thread:make-mutex :name "satom definitions"))

(defmacro with-definitions-locked (&body body)
  `(sb-thread:with-recursive-lock (*definition-lock*) ,@body))

;;; Compiling

(defstruct (build (:copier nil))
  "A kernel set that holds one kernel. The collector destroys it, since a thread may still be
launching it while another replaces it."
  device flags set)

(defun destroy-set (set)
  (call-for :void "satom_kernel_set_destroy" :pointer set))

(cffi:defcstruct kernel-options
  (size :size) (file-name :pointer) (flags :pointer) (flag-count :size) (no-cache :int))

(defun define-quietly (set program flags)
  "Gives the status. Warnings about generated source help nobody, and PoCL prints their number."
  (let* ((count (1+ (length flags)))
         (texts (cffi:foreign-alloc :string :initial-contents (cons "-w" flags))))
    (unwind-protect
         (with-struct (options kernel-options flags texts flag-count count)
           (call-for :int "satom_kernel_define" :pointer set :string (program-entry program)
                     :string (program-source program) :pointer options))
      (dotimes (index count)
        (cffi:foreign-string-free (cffi:mem-aref texts :pointer index)))
      (cffi:foreign-free texts))))

(defun compile-into (set program target flags)
  (when *show-messages*
    (format t "~&; satom: compiling ~S for ~A~%" (program-name program) target))
  (dolist (check (program-target-checks program))
    (funcall check set))
  (let ((status (define-quietly set program flags)))
    (when (eq (status-keyword status) :compile-error)
      (raise 'kernel-error
             :status :compile-error :name (program-name program)
             :cause (format nil "the compiler for ~A refused its source.~%~A"
                            target (foreign-text (call-for :pointer "satom_kernel_diagnostics")))))
    (check-status status)))

(defun gpu-flags (program flags)
  "ptxas assembles a kernel's functions as one, in quadratic time, unless they are relocatable.
Their registers must then be limited, so that a block of any size can still be launched."
  (flet ((unless-given (flag &rest names)
           (unless (some (lambda (name) (find name flags :test #'search)) names)
             (list flag))))
    (if (> (length (program-sites program)) 1000)
        (append (unless-given "-rdc=true" "-rdc" "-relocatable")
                (unless-given "-maxrregcount=64" "-maxrregcount")
                flags)
        flags)))

(defun compile-program (program device flags)
  (let ((set (call-giving :pointer "satom_kernel_set_create" :pointer (device-handle device))))
    (alexandria:unwind-protect-case ()
        (compile-into set program (device-name device)
                      (if (gpu-p device) (gpu-flags program flags) flags))
      (:abort (destroy-set set)))
    (sb-ext:finalize (make-build :device device :flags flags :set set)
                     (lambda () (destroy-set set)) :dont-save t)))

(defun ensure-build (program device &optional (flags (and (gpu-p device) (nvrtc-flags))))
  (flet ((built ()
           (find-if (lambda (build)
                      (and (eq (build-device build) device) (equal (build-flags build) flags)))
                    (program-builds program))))
    (or (built)
        (with-definitions-locked
          (or (built)
              (first (push (compile-program program device flags) (program-builds program))))))))

;;; Launching

(cffi:defcstruct launch-shape
  (size :size) (grid :uint64 :count 3) (block :uint64 :count 3) (shared-bytes :uint64))

(cffi:defcstruct argument
  (kind :int) (type :int) (data :pointer) (bytes :uint64))

(defconstant +by-value+ 1)
(defconstant +by-pointer+ 2)

(defun argument-type-name (value)
  (typecase value
    (memory-block (type-name (pointer-to (memory-block-element value) :global)))
    (boolean 'bool)
    (single-float 'float)
    (double-float 'double)
    (integer 'integer)
    (t (class-name (class-of value)))))

(defun refuse-launch (program arguments cause &key fix types mismatch)
  "MISMATCH is the value at fault and the type that it lacks."
  (apply #'raise (if mismatch 'wrong-argument 'kernel-error)
         :name (program-name program) :form (cons (program-name program) arguments)
         :cause cause :fix fix
         :given (and types (mapcar #'argument-type-name
                                   (ldiff arguments (member-if #'keywordp arguments))))
         :accepted (and types (list (loop for (nil . type) in (program-parameters program)
                                          collect (type-name type))))
         (and mismatch (list :datum (first mismatch) :expected-type (second mismatch)))))

(defun check-arguments (program arguments)
  "Gives the options that follow the kernel's own arguments."
  (let ((parameters (program-parameters program))
        (count (or (position-if #'keywordp arguments) (length arguments))))
    (unless (= count (length parameters))
      (refuse-launch program arguments
                     (phrase "it takes ~D argument~:P, and is given ~D." (length parameters) count)
                     :types t
                     :fix (phrase "write it as (~S~{ ~A~} :GRID-DIM ... :BLOCK-DIM ...)"
                                  (program-name program) (mapcar #'car parameters))))
    (loop for (name . type) in parameters
          for value in arguments
          unless (if (scalar-p type)
                     (holds-p type value)
                     (if (memory-block-p value)
                         (eq (memory-block-element value) (pointer-type-element type))
                         (locate value)))
            do (refuse-launch program arguments
                              (phrase "the argument ~S must be of type ~A, and ~S is not."
                                      name (type-name type) value)
                              :types t
                              :mismatch (list value (if (scalar-p type)
                                                        (lisp-type type)
                                                        'memory-block))
                              :fix (if (scalar-p type)
                                       (phrase "pass ~A" (describe-values type))
                                       (phrase "pass a memory block of ~A, or an address in ~
                                                the current device's memory"
                                               (type-name (pointer-type-element type))))))
    (nthcdr count arguments)))

(defun extents-p (object)
  (typecase object
    (list (and (proper-list-p object) (<= 1 (length object) 3)
               (every (lambda (extent) (typep extent '(integer 1 #xffffffffffffffff))) object)))
    (t (extents-p (list object)))))

(defun check-options (program arguments options)
  (loop for (key value) on options by #'cddr
        do (cond ((not (member key '(:grid-dim :block-dim)))
                  (refuse-launch program arguments (phrase "~S is not an option of a launch." key)
                                 :fix "use :GRID-DIM and :BLOCK-DIM"))
                 ((not (extents-p value))
                  (refuse-launch program arguments (phrase "~S cannot be the ~S." value key)
                                 :fix "pass a positive integer, or a list of up to three")))))

(defun store-extents (extents shape member)
  (loop with memory = (cffi:foreign-slot-pointer shape '(:struct launch-shape) member)
        for axis below 3
        for rest = (ensure-list extents) then (rest rest)
        do (setf (cffi:mem-aref memory :uint64 axis) (or (first rest) 1))))

(declaim (ftype function global-cell))

(defun store-arguments (program arguments context records values)
  "Fills RECORDS, with each value in its own word of VALUES. Gives their number."
  (let ((count 0))
    (declare (fixnum count))
    (labels ((add (passing code address)
               (cffi:with-foreign-slots ((kind type data)
                                         (cffi:mem-aptr records '(:struct argument) count)
                                         (:struct argument))
                 (setf kind passing type code data address))
               (incf count))
             (add-value (element value)
               (let ((word (cffi:mem-aptr values :uint64 count)))
                 (funcall (scalar-writer element) value word 0)
                 (add +by-value+ (scalar-code element) word)))
             (add-pointer (element address)
               (add +by-pointer+ (if (record-p element) 0 (scalar-code element)) address))
             (add-array (element value)
               (multiple-value-bind (address size)
                   (if (memory-block-p value)
                       (values (handle value) (memory-block-size value))
                       (device-array value element))
                 (add-pointer element address)
                 (add-value (scalar uint64) size))))
      (loop for (nil . type) in (program-parameters program)
            for value in arguments
            do (cond ((vector-type-p type)
                      (dolist (member (record-members type))
                        (add-value (record-component type) (slot-value value member))))
                     ((scalar-p type) (add-value type value))
                     (t (add-array (pointer-type-element type) value))))
      (dolist (global (program-globals program))
        (add-pointer (global-element global) (global-cell global)))
      (add-pointer (scalar uint64) (fault-record context))
      (add-value (scalar uint) (program-first-site program))
      count)))

(defconstant +max-parameters+ 60)
(defconstant +max-c-parameters+ 128 "So that they fit the 1,024 bytes that OpenCL promises.")

(defun launch (program arguments)
  (let ((options (check-arguments program arguments))
        (context (context)))
    (check-options program arguments options)
    (let ((build (ensure-build program (context-device context))))
      (cffi:with-foreign-objects ((records '(:struct argument) #.+max-c-parameters+)
                                  (values :uint64 #.+max-c-parameters+))
        (with-struct (shape launch-shape)
          (store-extents (getf options :grid-dim) shape 'grid)
          (store-extents (getf options :block-dim) shape 'block)
          (let* ((count (store-arguments program arguments context records values))
                 (status (with-launch-stream (stream)
                           (sb-sys:with-pinned-objects (build)
                             (call-for :int "satom_kernel_launch" :pointer (build-set build)
                                       :string (program-entry program) :pointer stream
                                       :pointer shape :pointer records :size count)))))
            (when (eq (status-keyword status) :invalid-argument)
              (refuse-launch program arguments (last-message)))
            (check-status status)))))
    (setf (context-launched context) t)
    nil))

;;;; DEFGLOBAL. Kernels are compiled one by one, so a global is a cell that each of its users is
;;;; passed, and not a variable of a module.

(in-package #:satom)

(defun check-qualifiers (qualifiers)
  (dolist (qualifier (check-list qualifiers "the qualifiers") qualifiers)
    (unless (member qualifier '(:device :constant :managed :restrict))
      (refuse (phrase "~S cannot qualify a global." qualifier)
              :fix (if (eq qualifier :shared)
                       "use WITH-SHARED-MEMORY in the kernel"
                       "use :DEVICE or :CONSTANT")))))

(defun initializer (name form)
  "The program that stores FORM's value in a cell, and the type of that value."
  (let ((element (let ((*output* (make-output))
                       (*callers* (list (copy-symbol name)))
                       (*exit* (make-exit :type :void)))
                   (term-type (translate-value form))))
        (cell (gensym "CELL")))
    (unless (scalar-p element)
      (refuse "a global cannot hold a pointer." :fix "pass the pointer as an argument"))
    (values (translate-kernel
             (make-device-function :name (copy-symbol name) :result :void
                                   :parameters `((,cell . ,(pointer-to element :global)))
                                   :body `((set (aref ,cell 0) ,form))))
            element)))

(defun define-global (name form qualifiers)
  (defining (name)
    (check-variable name)
    (let ((constant-p (member :constant (check-qualifiers (ensure-list qualifiers)))))
      (multiple-value-bind (program element) (initializer name form)
        (check-launchable program)
        (setf (gethash name *globals*)
              (make-global :name name :element element :constant-p constant-p
                           :initializer (register-sites program)))))
    (remhash name *symbol-macros*)
    nil))

(defmacro defglobal (name form &optional qualifiers)
  "Defines a variable that all kernels see. FORM, in the kernel language, gives its type, and its
first value in each context. With the qualifier :CONSTANT, only GLOBAL-REF can change it."
  `(define-global ',name ',form ',qualifiers))

(defun global-cell (global &optional memory)
  "GLOBAL's address in the current context. At its first use it is copied from MEMORY, if there is
any, which spares compiling its initializer."
  (let ((cells (context-globals (context)))
        (bytes (scalar-bytes (global-element global))))
    (or (gethash global cells)
        (with-definitions-locked
          (alexandria:ensure-gethash
           global cells
           (let ((cell (alloc-buffer bytes (context)))
                 (*cuda-stream* (cffi:null-pointer)))
             (if memory
                 (copy-bytes cell memory bytes)
                 (launch (global-initializer global) (list cell)))
             cell))))))

(defun find-global (name type)
  (let ((global (gethash name *globals*)))
    (unless global
      (fail "~S is not a global. Define it with ~S." name 'defglobal))
    (when (and type (not (eq (element-type type) (global-element global))))
      (fail "The global ~S is of type ~A, not ~A." name (type-name (global-element global)) type))
    (values global (type-name (global-element global)))))

(defun global-ref (name &optional type)
  "A global's value in the current context, once the device's work is done. TYPE must be its own."
  (multiple-value-bind (global type) (find-global name type)
    (with-host-memory (memory type 1)
      (memcpy-device-to-host memory (global-cell global) type 1)
      (host-memory-aref memory type 0))))

(defun (setf global-ref) (value name &optional type)
  (multiple-value-bind (global type) (find-global name type)
    (with-host-memory (memory type 1)
      (setf (host-memory-aref memory type 0) value)
      (memcpy-host-to-device (global-cell global memory) memory type 1)
      value)))

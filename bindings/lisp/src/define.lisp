;;;; DEFKERNEL and its kin. A definition changes nothing until it has passed every check.

(in-package #:satom)

(defstruct (kernel (:copier nil))
  program                               ; NIL once the name has come to mean something else
  uses                                  ; the global names that it was translated with
  stale)                                ; whether PROGRAM is older than those

(defvar *kernels* (make-hash-table :test 'eq :synchronized t))

(defun check-function (function)
  "Gives its program, and the global names that it uses."
  (let ((*name* (function-name function))
        (*uses* (make-hash-table :test 'eq)))
    (values (translate-kernel function) *uses*)))

(defun take-over-builds (program old)
  "Compiles PROGRAM wherever OLD has run, so that a device's refusal comes while OLD still stands."
  (dolist (build (and old (program-builds old)))
    (when (device-handle (build-device build))
      (if (string= (program-source program) (program-source old))
          (push build (program-builds program))
          (ensure-build program (build-device build))))))

(defun install (kernel program uses)
  (setf (program-first-site program) (length *sites*))
  (map nil (lambda (site) (vector-push-extend site *sites*)) (program-sites program))
  (setf (kernel-program kernel) program
        (kernel-uses kernel) uses
        (kernel-stale kernel) nil))

(defun refresh-users (name)
  "Translates again the kernels that use NAME. Gives warnings for those that no longer check."
  (loop for (user . kernel) in (alexandria:hash-table-alist *kernels*)
        for affected = (gethash name (kernel-uses kernel))
        when (and (kernel-program kernel) (or affected (kernel-stale kernel)))
          append (handler-case
                     (multiple-value-bind (program uses) (check-function (gethash user *functions*))
                       (take-over-builds program (kernel-program kernel))
                       (install kernel program uses)
                       '())
                   (satom-error (condition)
                     (setf (kernel-stale kernel) t)
                     (and affected
                          (list (make-condition 'stale-kernel :name user :cause condition)))))))

(defmacro defining ((name) &body body)
  "The warnings come last, so that a handler which unwinds leaves no kernel behind."
  `(let ((*name* ,name))
     (mapc #'warn (with-definitions-locked ,@body (refresh-users ,name)))
     ,name))

(defun find-program (name)
  (let ((kernel (gethash name *kernels*)))
    (or (and kernel (kernel-program kernel))
        (error 'kernel-error :cause (phrase "~S is not a kernel." name)
                             :fix "define it with DEFKERNEL and the result type VOID"))))

(defun retire-kernel (name)
  (when-let (kernel (gethash name *kernels*))
    (setf (kernel-program kernel) nil)))

(defun check-name (name)
  (unless (and name (symbolp name))
    (refuse (phrase "~S cannot name a definition." name) :fix "use any symbol but NIL")))

(defun locked-p (symbol)
  "The type names that SATOM borrows from SBCL are as free to use as its own."
  (and (symbol-package symbol) (sb-ext:package-locked-p (symbol-package symbol))
       (not (member symbol '(void int double)))))

(defun check-launchable (function)
  (let ((name (function-name function)))
    (when (locked-p name)
      (refuse (phrase "a kernel is a Lisp function too, and the package ~A is locked."
                      (package-name (symbol-package name)))
              :fix (phrase "choose another name, or (SHADOW ~S) first" (symbol-name name))))
    (when (> (length (function-parameters function)) +max-parameters+)
      (refuse (phrase "a kernel takes at most ~D parameters." +max-parameters+)))))

(defun launcher (kernel name)
  (lambda (&rest arguments)
    (launch (or (kernel-program kernel) (find-program name)) arguments)))

(defun install-kernel (function program uses)
  (check-launchable function)
  (let* ((name (function-name function))
         (kernel (or (gethash name *kernels*) (make-kernel))))
    (take-over-builds program (kernel-program kernel))
    (when *context*
      (ensure-build program (context-device *context*)))
    (install kernel program uses)
    (sb-ext:without-package-locks
      (when (macro-function name)
        (fmakunbound name))
      (setf (gethash name *kernels*) kernel
            (fdefinition name) (launcher kernel name)
            (documentation name 'function) (function-documentation function)))))

(defun define-function (name signature body)
  (defining (name)
    (check-name name)
    (let ((function (let ((*form* signature)) (parse-function name signature body))))
      (multiple-value-bind (program uses) (check-function function)
        (if (eq (function-result function) :void)
            (install-kernel function program uses)
            (retire-kernel name)))
      (setf (gethash name *functions*) function))))

(defmacro defkernel (name &optional signature &body body)
  "Defines a function of the kernel language. SIGNATURE is (RESULT-TYPE ((PARAMETER TYPE) ...)).
With the result type VOID it is also a kernel: the Lisp function NAME launches it, and takes
:GRID-DIM and :BLOCK-DIM after its arguments."
  `(progn
     ,@(when (and (symbolp name) (consp signature) (eq (parse-type (first signature)) :void))
         `((eval-when (:compile-toplevel) (announce-kernel ',name))))
     (define-function ',name ',signature ',body)))

(defun announce-kernel (name)
  "Spares the launches in the file being compiled a warning about an undefined function."
  (unless (locked-p name)
    (sb-ext:without-package-locks (proclaim `(ftype function ,name)))))

(defun define-macro (name expander)
  (defining (name)
    (check-name name)
    (retire-kernel name)
    (setf (gethash name *functions*) expander)))

(defmacro defkernelmacro (name lambda-list &body body)
  "As DEFMACRO, for the kernel language. LAMBDA-LIST is DESTRUCTURING-BIND's, for the arguments."
  `(define-macro ',name ,(expander-form name lambda-list body)))

(defun define-kernel-symbol-macro (name expansion)
  (defining (name)
    (setf (gethash (check-variable name) *symbol-macros*) expansion)))

(defmacro defkernel-symbol-macro (name expansion)
  "As DEFINE-SYMBOL-MACRO, for the kernel language."
  `(define-kernel-symbol-macro ',name ',expansion))

(defun kernel-source (name)
  "The C source of a kernel."
  (program-source (find-program name)))

(defun compile-kernel (name &key sm)
  "Compiles a kernel for the current device now, and not at its first launch. With SM, such as 90,
it compiles for that GPU, which need not be there, and only the disk cache keeps the result."
  (let ((program (find-program name)))
    (if sm
        (let ((set (call-giving :pointer "satom_kernel_set_create_for_sm" :int sm)))
          (unwind-protect (compile-into set program (format nil "sm_~D" sm))
            (destroy-set set)))
        (ensure-build program (context-device (context)))))
  name)

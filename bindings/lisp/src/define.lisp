;;;; DEFKERNEL and its kin. A definition changes nothing until it has passed every check.

(in-package #:satom)

(defstruct (kernel (:copier nil))
  program                               ; NIL until it first checks, and once it is retired
  uses                                  ; the global names that it was translated with
  failure)                              ; why PROGRAM is not that of its present definition

(defvar *kernels* (make-hash-table :test 'eq :synchronized t))

(defun check-function (function)
  "Gives its program, and the global names that it uses. If it calls something undefined, it gives
NIL for the program, and the error as a third value."
  (let ((*name* (function-name function))
        (*uses* (make-hash-table :test 'eq)))
    (handler-case (values (translate-kernel function) *uses*)
      (missing-function (condition) (values nil *uses* condition)))))

(defun check-launchable (program)
  (let ((*name* (program-name program)))
    (when (> (program-c-parameter-count program) +max-c-parameters+)
      (refuse (phrase "its parameters and globals take ~D words, and the limit is ~D."
                      (- (program-c-parameter-count program) 2) (- +max-c-parameters+ 2))
              :fix "pass some of them in a memory block"))))

(defun take-over-builds (program old)
  "Compiles PROGRAM wherever OLD has run, so that a device's refusal comes while OLD still stands."
  (dolist (build (and old (program-builds old)))
    (when (device-handle (build-device build))
      (if (string= (program-source program) (program-source old))
          (pushnew build (program-builds program))
          (ensure-build program (build-device build) (build-flags build))))))

(defun register-sites (program)
  (setf (program-first-site program) (length *sites*))
  (map nil (lambda (site) (vector-push-extend site *sites*)) (program-sites program))
  program)

(defun update-kernel (kernel program uses &optional failure)
  "Takes what CHECK-FUNCTION gives. Without a PROGRAM, the kernel keeps any code that it has."
  (when program
    (check-launchable program)
    (take-over-builds program (kernel-program kernel))
    (setf (kernel-program kernel) (register-sites program)))
  (setf (kernel-uses kernel) uses
        (kernel-failure kernel) failure))

(defun failure-warning (name failure)
  (let* ((kernel (gethash name *kernels*))
         (stale (and kernel (kernel-program kernel))))
    (make-condition (if (and (typep failure 'missing-function) (not stale))
                        'undefined-callee
                        'stale-kernel)
                    :name name :cause failure
                    :effect (if stale "keeps its old code" "cannot run"))))

(defun refresh-users (name)
  "Translates again the kernels that use NAME. Gives warnings for those that no longer check."
  (loop for (user . kernel) in (alexandria:hash-table-alist *kernels*)
        for affected = (gethash name (kernel-uses kernel))
        when (and (not (eq user name))
                  (or (kernel-failure kernel) (and affected (kernel-program kernel))))
          do (handler-case (multiple-value-call #'update-kernel
                             kernel (check-function (gethash user *functions*)))
               (satom-error (condition) (setf (kernel-failure kernel) condition)))
          and when (and affected (kernel-failure kernel))
                collect (failure-warning user (kernel-failure kernel)) into warnings
        ;; One that still waits for a callee has said so already.
        finally (return (remove-if (lambda (each) (typep each 'undefined-callee)) warnings))))

(defmacro defining ((name) &body body)
  "BODY gives a warning or NIL. Warnings come last, so that a handler which unwinds leaves no kernel
behind."
  `(let ((*name* ,name))
     (mapc #'warn (with-definitions-locked
                    (append (ensure-list (progn ,@body)) (refresh-users ,name))))
     ,name))

(defun find-program (name)
  (let ((kernel (gethash name *kernels*)))
    (cond ((and kernel (kernel-program kernel)))
          ((and kernel (kernel-failure kernel)) (error (kernel-failure kernel)))
          (t (raise 'kernel-error :cause (phrase "~S is not a kernel." name)
                                  :fix "define it with DEFKERNEL and the result type VOID")))))

(defun retire-kernel (name)
  (when-let (kernel (gethash name *kernels*))
    (setf (kernel-program kernel) nil
          (kernel-failure kernel) nil)))

(defun check-name (name)
  (unless (and name (symbolp name))
    (refuse (phrase "~S cannot name a definition." name) :fix "use any symbol but NIL")))

(defun check-heading (function)
  (let ((name (function-name function)))
    (when (locked-p name)
      (refuse (phrase "a kernel is a Lisp function too, and the package ~A is locked."
                      (package-name (symbol-package name)))
              :fix (phrase "choose another name, or (SHADOW ~S) first" (symbol-name name))))
    (when (> (length (function-parameters function)) +max-parameters+)
      (refuse (phrase "a kernel takes at most ~D parameters." +max-parameters+)))
    (when (rassoc (scalar curand-state-xorwow) (function-parameters function))
      (refuse "a kernel cannot take a generator's state by value."
              :fix "take a CURAND-STATE-XORWOW*"))))

(defun launcher (kernel name)
  (lambda (&rest arguments)
    (launch (or (kernel-program kernel) (find-program name)) arguments)))

(defun install-kernel (function program uses failure)
  (check-heading function)
  (let* ((name (function-name function))
         (kernel (or (gethash name *kernels*) (make-kernel))))
    (when (and program (current-context))
      (check-launchable program)
      (take-over-builds program (kernel-program kernel))
      (ensure-build program (context-device (context))))
    (update-kernel kernel program uses failure)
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
      (multiple-value-bind (program uses failure) (check-function function)
        (if (eq (function-result function) :void)
            (install-kernel function program uses failure)
            (retire-kernel name))
        (setf (gethash name *functions*) function)
        (and failure (failure-warning name failure))))))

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
    (setf (gethash name *functions*) expander)
    nil))

(defmacro defkernelmacro (name lambda-list &body body)
  "As DEFMACRO, for the kernel language. LAMBDA-LIST is DESTRUCTURING-BIND's, for the arguments."
  `(define-macro ',name ,(expander-form name lambda-list body)))

(defun define-kernel-symbol-macro (name expansion)
  (defining (name)
    (setf (gethash (check-variable name) *symbol-macros*) expansion)
    (remhash name *globals*)
    nil))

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
          (unwind-protect (compile-into set program (format nil "sm_~D" sm)
                                        (gpu-flags program (nvrtc-flags)))
            (destroy-set set)))
        (ensure-build program (context-device (context)))))
  name)

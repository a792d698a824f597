;;;; Device functions and kernels.
;;;;
;;;; A function is expanded at each call. OpenCL C could not compile it once: a parameter must say
;;;; which memory it points to, and only a kernel may declare shared memory.

(in-package #:satom)

(defstruct (device-function (:conc-name function-) (:copier nil))
  name result
  parameters                            ; (symbol . type)
  body documentation)

(defun parse-function (name signature body)
  (check-list body "the body")
  (destructure ((result parameters) signature "(RESULT-TYPE ((PARAMETER TYPE) ...))")
    (let ((parameters
            (loop for parameter in (check-list parameters "the parameters")
                  collect (destructure ((variable type) parameter)
                            (cons (check-variable variable)
                                  (find-type type (complement #'keywordp) "a parameter's type")))))
          (documentation (and (stringp (first body)) (pop body))))
      (check-distinct (mapcar #'car parameters))
      (make-device-function :name name :result (find-type result) :parameters parameters
                            :body body :documentation documentation))))

(defun adopt-memory (type term)
  "A declared pointer type takes the memory of the pointer that is passed or returned."
  (let ((actual (term-type term)))
    (if (and (pointer-type-p type) (pointer-type-p actual))
        (pointer-to (pointer-type-element type) (pointer-type-space actual)
                    (pointer-type-dimensions actual))
        type)))

;;; Returning

(defstruct (function-exit (:conc-name exit-) (:constructor make-exit) (:copier nil))
  "How the function being expanded is left."
  type variable label
  taken)

(defvar *exit*)

(defun convert-result (term)
  (unless (exit-taken *exit*)
    (setf (exit-type *exit*) (adopt-memory (exit-type *exit*) term)))
  (convert term (exit-type *exit*) (phrase "the result of ~S" (first *callers*))))

(defun emit-return (term)
  (when term
    (emit "~A = ~A;" (exit-variable *exit*) (term-code (convert-result term))))
  (setf (exit-taken *exit*) t)
  (emit-statement :jump (exit-label *exit*)))

(define-operator return (&optional (value nil has-value))
  (let ((type (exit-type *exit*))
        (term (and has-value (translate-value value))))
    (unless (eq (null term) (eq type :void))
      (refuse (phrase "~S returns ~A." (first *callers*) (type-name type))
              :given (list (or term (no-value))) :accepted (list (list (type-name type)))
              :fix (if term
                       "write (RETURN), or change the result type"
                       "give RETURN a value")))
    (emit-return term)
    (term :never nil)))

(defun translate-function-body (function)
  "Gives the term for the value with which the body ends, or NIL if it ends without one."
  (let* ((void (eq (function-result function) :void))
         (term (translate-body (function-body function) (not void))))
    (cond ((or void (eq (term-type term) :never)) nil)
          ((has-value-p term) term)
          (t (let ((*form* (alexandria:lastcar (function-body function))))
               (refuse (phrase "~S may end without a value." (function-name function))
                       :given (list term) :accepted (list (list (function-result function)))
                       :fix "end every path with a value, or with (RETURN VALUE)"))))))

(defun expand-function (function arguments)
  (let* ((*variables* (mapcar #'bind (mapcar #'car (function-parameters function)) arguments))
         (*local-macros* '())
         (*unbound-siblings* '())
         (*checked* t)
         (*callers* (cons (function-name function) *callers*))
         (*exit* (make-exit :type (function-result function)
                            :variable (fresh-name 'result) :label (fresh-label))))
    (multiple-value-bind (last statements) (capture (translate-function-body function))
      (with-accessors ((type exit-type) (variable exit-variable)) *exit*
        (cond ((exit-taken *exit*)
               (unless (eq type :void)
                 (emit-statement :declare (c-type type) variable nil))
               (emit-statement :block (exit-label *exit*)
                               (append statements (statements-of (when last (emit-return last)))))
               (term type variable :stable t))
              (t (emit-all statements)
                 (cond (last (convert-result last))
                       ((eq type :void) (no-value))
                       (t (term type (declare-variable type nil) :stable t)))))))))

(defun translate-call (function forms)
  (let* ((terms (translate-values forms))
         (parameters (function-parameters function))
         (accepted (list (mapcar #'cdr parameters))))
    (unless (= (length terms) (length parameters))
      (refuse (phrase "~S takes ~D argument~:P, and is given ~D."
                      (function-name function) (length parameters) (length terms))
              :given terms :accepted accepted
              :fix (phrase "write it as ~A"
                           (cons (function-name function) (mapcar #'car parameters)))))
    (let ((arguments (loop for term in terms
                           for (name . type) in parameters
                           collect (convert term (adopt-memory type term)
                                            (phrase "the argument ~S" name)
                                            :given terms :accepted accepted)))
          (*origins* (cons *form* *origins*)))
      (expand-function function arguments))))

;;; Kernels

(defstruct (program (:copier nil))
  "A kernel's translation. Its C parameters are a value for each scalar or component of a vector, a
pointer and a count for each pointer, a pointer for each global, and then the fault record and the
place of the kernel's sites in *SITES*."
  name parameters globals c-parameter-count entry source sites target-checks
  first-site
  builds)

(defun write-kernel (stream entry parameters statements)
  (write-string (c "SATOM_KERNEL void ~A(~{~%    ~{~A ~A~}~^,~}) {~%~
                    ~:{    SATOM_SHARED_ARRAY(~A, ~A[~D]);~%~}"
                   entry parameters (reverse (output-shared-arrays *output*)))
                stream)
  (write-statements statements stream 4)
  (format stream "}~%"))

(defun source-text (entry parameters statements)
  "Each device has a kernel of its own, if one must run in lockstep or be cut into parts."
  (let ((lockstep (in-lockstep statements))
        (gpu-in-parts (long-for-gpu-p))
        (cpu-in-parts (long-for-cpu-p statements)))
    (with-output-to-string (stream)
      (flet ((write-version (directive statements in-parts)
               (format stream "~@[~A~%~]" directive)
               (write-kernel stream entry parameters
                             (if in-parts (write-parts stream parameters statements) statements))))
        (format stream "~A~2%~{~A~2%~}"
                (prelude gpu-in-parts cpu-in-parts)
                (mapcar #'cdr (reverse (output-helpers *output*))))
        (cond ((or lockstep (not (eq gpu-in-parts cpu-in-parts)))
               (write-version "#ifdef __CUDACC__" statements gpu-in-parts)
               (write-version "#else" (or lockstep statements) cpu-in-parts)
               (format stream "#endif~%"))
              (t (write-version nil statements cpu-in-parts)))))))

(defun translate-kernel (function)
  "A function with a result is checked in the same way, although it cannot be launched."
  (let* ((*output* (make-output))
         (name (function-name function))
         (entry (c "lisp_kernel_~A" (identifier-part name)))
         (c-parameters '()))
    (labels ((c-parameter (type name)
               (push (list type name) c-parameters)
               name)
             (argument (symbol type)
               (cond ((vector-type-p type)
                      (vector-term type (loop for member in (record-members type)
                                              collect (argument member (record-component type)))))
                     ((scalar-p type) (term type (c-parameter (c-type type) (fresh-name symbol))))
                     (t (pointer-term type
                                      (c-parameter (c-pointer (pointer-type-element type) :global)
                                                   (fresh-name symbol))
                                      (c-parameter "uint64_t" (fresh-name 'count)))))))
      (let ((statements
              (statements-of
                (expand-function function
                                 (loop for (symbol . type) in (function-parameters function)
                                       collect (argument symbol type))))))
        (loop for (global . name) in (output-globals *output*)
              do (c-parameter (c-pointer (global-element global) :global) name))
        (c-parameter "SATOM_GLOBAL_PTR(uint64_t)" "faults")
        (c-parameter "uint32_t" "first_site")
        (make-program
         :name name :parameters (function-parameters function) :entry entry
         :globals (mapcar #'car (output-globals *output*)) :c-parameter-count (length c-parameters)
         :source (source-text entry (reverse c-parameters) statements)
         :sites (output-sites *output*)
         :target-checks (reverse (output-target-checks *output*)))))))

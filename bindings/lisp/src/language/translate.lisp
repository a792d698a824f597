;;;; Checks a form and translates it, by handing it to a macro, a device function or an operator.

(in-package #:satom)

(defconstant +max-depth+ 500)
(defconstant +max-forms+ 200000)

;;; The user's definitions go by symbol. The language's own words go by name, as LOOP's do, so that
;;; a kernel reads the same in any package.
(defvar *functions* (make-hash-table :test 'eq :synchronized t)
  "A DEVICE-FUNCTION, or a macro's expander.")
(defvar *symbol-macros* (make-hash-table :test 'eq :synchronized t))
(defvar *globals* (make-hash-table :test 'eq :synchronized t))
(defvar *operators* (make-hash-table :test 'equal)
  "A function of the form, and of whether its value is wanted.")

(defvar *variables* '() "An alist of terms, and of the expansions of local symbol macros.")
(defvar *local-macros* '())
(defvar *checked* t "False under (DECLARE (OPTIMIZE (SAFETY 0))).")
(defvar *callers* '() "The names of the functions whose bodies are being translated.")
(defvar *depth* 0)
(defvar *uses* nil "A table of the global names that have been looked up, if anyone is asking.")

(defun look-up (name table)
  (when *uses*
    (setf (gethash name *uses*) t))
  (gethash name table))

(defun named-p (object name)
  (and (symbolp object) (string= object name)))

;;; Syntax

(defun parse (object function usage)
  "Applies FUNCTION, which only takes OBJECT apart, and gives what it returns."
  (or (and (proper-list-p object) (ignore-errors (funcall function object)))
      (refuse (phrase "~S is malformed." object) :fix (phrase "write it as ~A" usage))))

(defmacro destructure ((pattern object &optional (usage `',pattern)) &body body)
  "DESTRUCTURING-BIND, where a mismatch is a KERNEL-ERROR that shows USAGE."
  (multiple-value-bind (forms declarations) (alexandria:parse-body body)
    (with-gensyms (list)
      `(funcall (parse ,object
                       (lambda (,list)
                         (destructuring-bind ,pattern ,list ,@declarations (lambda () ,@forms)))
                       ,usage)))))

(defun check-list (object what)
  (unless (proper-list-p object)
    (refuse (phrase "~A must be a list, and ~S is not." what object)))
  object)

(defun check-variable (name)
  (unless (and (symbolp name) (not (typep name 'boolean)))
    (refuse (phrase "~S cannot name a variable." name) :fix "use any symbol but T and NIL"))
  name)

(defun check-distinct (names)
  (loop for (name . others) on names
        when (member name others)
          do (refuse (phrase "~S is bound twice." name) :fix "rename one of them")))

(eval-when (:compile-toplevel :load-toplevel :execute)
  (defun without-defaults (pattern)
    (let ((optional (member-if (lambda (part) (member part '(&optional &key))) pattern)))
      (append (ldiff pattern optional) (mapcar #'alexandria:ensure-car optional)))))

(defmacro operator (pattern &body body)
  "BODY gives a term. It may read WANTED, which is false if the value will not be used."
  (with-gensyms (form name)
    `(lambda (,form wanted)
       (declare (ignorable wanted))
       (destructure ((,name ,@pattern) ,form (cons (first ,form) ',(without-defaults pattern)))
         (declare (ignore ,name))
         ,@body))))

(defun add-operator (name operator)
  (setf (gethash (string name) *operators*) operator))

(defmacro define-operator (names pattern &body body)
  `(let ((operator (operator ,pattern ,@body)))
     (dolist (name ',(ensure-list names))
       (add-operator name operator))))

;;; Macros

(defun macro-expander (form)
  (when (and (consp form) (symbolp (first form)))
    (let ((definition (or (cdr (assoc (first form) *local-macros*))
                          (look-up (first form) *functions*))))
      (and (functionp definition) definition))))

(defun expand-macro-1 (form)
  "As MACROEXPAND-1, for kernel macros and kernel symbol macros."
  (if (symbolp form)
      (multiple-value-bind (expansion found)
          (if-let (binding (assoc form *variables*))
            (values (cdr binding) (not (term-p (cdr binding))))
            (look-up form *symbol-macros*))
        (if found (values expansion t) (values form nil)))
      (if-let (expander (macro-expander form))
        (let ((*form* form))
          (handler-case (values (funcall expander (rest form)) t)
            (error (condition)
              (refuse (phrase "the macro ~S failed: ~A" (first form) condition)))))
        (values form nil))))

(defun refuse-depth ()
  (refuse (phrase "forms are nested more than ~D deep." +max-depth+)
          :fix "look for a macro that expands to a use of itself"))

(defun expand-macro (form)
  "As MACROEXPAND, for kernel macros and kernel symbol macros."
  (loop for count from 0 to +max-depth+
        do (multiple-value-bind (expansion expanded) (expand-macro-1 form)
             (if expanded
                 (setf form expansion)
                 (return (values form (plusp count)))))
        finally (let ((*form* form)) (refuse-depth))))

;;; Forms

(defparameter *index-variables*
  (loop for (stem function) in '((thread-idx "satom_thread_index") (block-idx "satom_block_index")
                                 (block-dim "satom_block_size") (grid-dim "satom_grid_size"))
        append (loop for letter across "XYZ"
                     for axis from 0
                     collect (cons (c "~A-~C" stem letter) (c "(int32_t)~A(~D)" function axis)))))

(defvar *unbound-siblings* '() "The variables of the LETs whose values are being translated.")

(defun variable-names ()
  (mapcar #'car (append *variables* *index-variables*)))

(defstruct (global (:copier nil))
  "A variable in a device's memory. Each context has a cell of its own, which a kernel is passed."
  name element constant-p
  initializer)                          ; the program that stores its first value

(defun global-term (global)
  (let ((entry (or (assoc global (output-globals *output*))
                   (first (push (cons global (fresh-name (global-name global)))
                                (output-globals *output*))))))
    (term (global-element global) (c "(*~A)" (cdr entry))
          :space (and (not (global-constant-p global)) :global))))

(defun translate-symbol (symbol)
  (let ((index (assoc symbol *index-variables* :test #'string=))
        (global (gethash symbol *globals*))
        (value (if (constantp symbol) (symbol-value symbol) symbol)))
    (cond ((cdr (assoc symbol *variables*)))
          (global (global-term global))
          (index (term (scalar int) (cdr index) :stable t))
          ((typep value 'boolean) (constant (scalar bool) value))
          ((numberp value) (literal value))
          (t (refuse (phrase "the variable ~S is undefined." symbol)
                     :fix (cond ((member symbol *unbound-siblings*)
                                 "use LET*, since LET binds its variables in parallel")
                                ((and (boundp symbol) (not (keywordp symbol)))
                                 (phrase "pass it as an argument, or define it with DEFCONSTANT ~
                                          or ~S" 'defglobal))
                                (t (spelling-fix symbol (variable-names)))))))))

(declaim (ftype function translate-call))

(defun locked-p (symbol)
  "The type names that SATOM borrows from SBCL are as free to use as its own."
  (and (symbol-package symbol) (sb-ext:package-locked-p (symbol-package symbol))
       (not (member symbol '(void int double)))))

(defun translate-compound (form wanted)
  (unless (and (proper-list-p form) (symbolp (first form)))
    (refuse (phrase "~S is not a form." form) :fix "write a list that starts with a symbol"))
  (let* ((name (first form))
         (function (look-up name *functions*))
         (operator (gethash (symbol-name name) *operators*)))
    (cond ((member name *callers*)
           (refuse (phrase "~S calls itself, and OpenCL C has no recursion." name)
                   :fix "write a loop with DO"))
          (function (translate-call function (rest form)))
          (operator (funcall operator form wanted))
          ((or (assoc name *variables*) (assoc name *index-variables* :test #'string=))
           (refuse (phrase "~S is a variable, not a function." name)
                   :fix (if (rest form)
                            (phrase "to index it, write ~S" `(aref ,@form))
                            "write it without parentheses")))
          ((and (fboundp name) (locked-p name))
           (refuse (phrase "~S is Lisp's, and the kernel language lacks it." name)
                   :fix "write it in other forms, or define it with DEFKERNEL or DEFKERNELMACRO"))
          (t (refuse (phrase "the function ~S is undefined." name)
                     :as 'missing-function
                     :fix (or (spelling-fix name (append (alexandria:hash-table-keys *functions*)
                                                         (alexandria:hash-table-keys *operators*)))
                              "define it with DEFKERNEL or DEFKERNELMACRO"))))))

(defun translate (form &optional (wanted t))
  "Emits FORM's statements, and gives a term for its value."
  (let ((*depth* (1+ *depth*))
        (*form* (if (consp form) form *form*)))
    (when (> *depth* +max-depth+)
      (refuse-depth))
    (when (> (incf (output-forms *output*)) +max-forms+)
      (refuse (phrase "with its macros and functions expanded, it has more than ~:D forms."
                      +max-forms+)))
    (multiple-value-bind (expansion expanded) (expand-macro-1 form)
      (let ((term (copy-term
                   (cond (expanded (let ((*origins* (cons form *origins*)))
                                     (translate expansion wanted)))
                         ((symbolp form) (translate-symbol form))
                         ((numberp form) (literal form))
                         ((consp form) (translate-compound form wanted))
                         (t (refuse (phrase "~S has no type in the kernel language." form)))))))
        (setf (term-form term) form)
        term))))

(defun translate-value (form)
  (let ((term (translate form)))
    (unless (has-value-p term)
      (refuse (phrase "~S is used for its value, but gives none." form)
              :fix (and (consp form) (find (first form) '(if when unless cond) :test #'named-p)
                        "give every branch a value, and add the last branch if it is missing")))
    term))

(defun translate-values (forms)
  "Terms for FORMS, evaluated from left to right: each is taken before a later one's statements."
  (let ((terms '()))
    (dolist (form forms (reverse terms))
      (multiple-value-bind (term statements) (capture (translate-value form))
        (when statements
          (setf terms (reverse (mapcar #'stabilize (reverse terms)))))
        (emit-all statements)
        (push term terms)))))

(defun translate-test (form)
  (term-code (convert (translate-value form) (scalar bool) "a test")))

(defun declaration-p (form)
  (and (proper-list-p form) (named-p (first form) 'declare)))

(defun apply-declaration (declaration)
  "Only the safety has any effect."
  (dolist (specifier (rest declaration))
    (when (named-p (first (check-list specifier "a declaration")) 'optimize)
      (dolist (quality (rest specifier))
        (destructure ((name &optional (level 3)) (ensure-list quality))
          (when (named-p name 'safety)
            (setf *checked* (not (eql level 0)))))))))

(defun translate-body (forms wanted)
  "The last form gives the value. It is never a place, since its variables go out of scope."
  (let ((*checked* *checked*)
        (term (no-value))
        (returned nil))
    (loop while (declaration-p (first forms))
          do (apply-declaration (pop forms)))
    (loop for (form . more) on forms
          do (setf term (translate form (and wanted (not more))))
             (when (eq (term-type term) :never)
               (setf returned t)))
    (setf (term-space term) nil)
    (if returned (term :never nil) term)))

(defun bind (symbol term)
  "Declares a variable that starts as TERM, and gives its entry for *VARIABLES*."
  (let ((type (term-type term)))
    (cons (check-variable symbol)
          (term type (declare-variable type (term-code term) symbol)
                :space :local :start (literal-value term)))))

(defun find-type (name &optional (predicate #'identity) (kinds "a type"))
  (let ((type (parse-type name))
        (names (remove-if-not predicate (element-names) :key #'parse-type)))
    (unless (and type (funcall predicate type))
      (refuse (phrase "~S is not ~A." name kinds)
              :fix (phrase "use one of ~{~A~^ ~}~:[~;, or a pointer such as INT*~]"
                           names (funcall predicate (pointer-to (scalar int) :global)))))
    type))

;;;; Bindings, conditionals and loops.

(in-package #:satom)

(define-operator (progn locally) (&body body)
  (translate-body body wanted))

;;; Bindings

(defun bind-all (bindings sequential)
  "Gives *VARIABLES* with BINDINGS added."
  (let ((variables *variables*)
        (names (loop for binding in (check-list bindings "the bindings")
                     collect (destructure ((variable value) binding)
                               (declare (ignore value))
                               variable))))
    (unless sequential
      (check-distinct names))
    (loop for (name value) in bindings
          do (let ((*variables* (if sequential variables *variables*))
                   (*unbound-siblings* (if sequential '() names)))
               (push (bind name (translate-value value)) variables)))
    variables))

(define-operator let (bindings &body body)
  (let ((*variables* (bind-all bindings nil)))
    (translate-body body wanted)))

(define-operator let* (bindings &body body)
  (let ((*variables* (bind-all bindings t)))
    (translate-body body wanted)))

(define-operator symbol-macrolet (bindings &body body)
  (let ((*variables* *variables*))
    (dolist (binding (check-list bindings "the bindings"))
      (destructure ((symbol expansion) binding)
        (push (cons (check-variable symbol) expansion) *variables*)))
    (translate-body body wanted)))

(defun expander-form (name lambda-list body)
  (with-gensyms (arguments)
    `(lambda (,arguments)
       (block ,name
         (destructuring-bind ,lambda-list ,arguments
           ,@(if (and (stringp (first body)) (rest body)) (rest body) body))))))

(define-operator macrolet (definitions &body body)
  (let ((*local-macros* *local-macros*))
    (dolist (definition (check-list definitions "the definitions"))
      (destructure ((name lambda-list &body forms) definition)
        (let ((lambda (expander-form name lambda-list forms)))
          ;; Evaluated at each use, so that its errors are reported as any macro's are.
          (push (cons name (lambda (arguments) (funcall (eval lambda) arguments)))
                *local-macros*))))
    (translate-body body wanted)))

;;; Conditionals

(defstruct (arm (:constructor arm (test setup term statements)))
  "SETUP holds the statements of the test. The last arm has no test."
  test setup term statements)

(defun translate-arm (test body wanted)
  "TEST is a function that gives its code, and BODY one that gives a term."
  (multiple-value-bind (code setup) (capture (and test (funcall test)))
    (multiple-value-bind (term statements) (capture (funcall body))
      (arm code setup (if (or wanted (eq (term-type term) :never)) term (no-value)) statements))))

(defun arms-type (terms)
  "TERMS are those of the arms that do not return."
  (cond ((null terms) :never)
        ((notevery #'has-value-p terms) :void)
        ((common-type terms))
        (t (let* ((types (candidate-types terms))
                  (meant (or (find-if #'float-type-p types) (first types))))
             (convert (find-if-not (lambda (term) (converts-p term meant)) terms) meant
                      "each branch" :given terms
                      :accepted (list (mapcar (constantly meant) terms)))))))

(defun emit-arms (arms type result)
  (labels ((body (arm)
             (statements-of
               (emit-all (arm-statements arm))
               (when (and result (has-value-p (arm-term arm)))
                 (emit "~A = ~A;" result (term-code (convert (arm-term arm) type "a branch"))))))
           (test (arm then else)
             (append (arm-setup arm) `((:if ,(arm-test arm) ,then ,else)))))
    (if (cddr arms)
        ;; A taken arm jumps past the rest, so that many arms do not nest.
        (let ((end (fresh-label)))
          (emit-statement :block end
                          (loop for arm in arms
                                append (if (arm-test arm)
                                           (test arm (append (body arm) `((:jump ,end))) '())
                                           (body arm)))))
        (emit-all (test (first arms) (body (first arms)) (body (second arms)))))))

(defun choose (arms)
  "Runs the first of ARMS whose test holds."
  (if (rest arms)
      (let* ((terms (remove :never (mapcar #'arm-term arms) :key #'term-type))
             (type (arms-type terms))
             (result (and (not (keywordp type)) (declare-variable type nil))))
        (emit-arms arms type result)
        (term type result :stable t
                          :literals (and result (rest terms) (every #'term-literals terms)
                                         (alexandria:mappend #'term-literals terms))))
      (progn (emit-all (arm-statements (first arms)))
             (arm-term (first arms)))))

(defun clause-arm (test body wanted)
  (translate-arm (and (not (eq test t)) (lambda () (translate-test test)))
                 (lambda () (translate-body body wanted))
                 wanted))

(defun translate-clauses (clauses wanted)
  "Clauses after one whose test is T are checked, but left out."
  (let ((arms (loop for clause in (append clauses '((t)))
                    collect (destructure ((test &body body) clause)
                              (clause-arm test body wanted)))))
    (choose (subseq arms 0 (1+ (position nil arms :key #'arm-test))))))

(define-operator cond (&rest clauses)
  (translate-clauses clauses wanted))

(define-operator if (test then &optional (else '(progn)))
  (translate-clauses `((,test ,then) (t ,else)) wanted))

(define-operator when (test &body body)
  (translate-clauses `((,test ,@body)) nil))

(define-operator unless (test &body body)
  (translate-clauses `((,test) (t ,@body)) nil))

(defun short-circuit (tests decisive)
  "Gives DECISIVE as soon as a test does."
  (flet ((outcome (value) (lambda () (constant (scalar bool) value))))
    (choose (append (mapcar (lambda (test)
                              (translate-arm (lambda ()
                                               (c "~:[!~;~]~A" decisive (translate-test test)))
                                             (outcome decisive) t))
                            tests)
                    (list (translate-arm nil (outcome (not decisive)) t))))))

(define-operator and (&rest tests)
  (short-circuit tests nil))

(define-operator or (&rest tests)
  (short-circuit tests t))

(define-operator not (test)
  (expression (scalar bool) "(!~A)" (translate-test test)))

;;; Loops

(defun emit-steps (bindings sequential)
  (let ((stepped (remove-if-not #'cddr bindings)))
    (if (or sequential (not (rest stepped)))
        (loop for (name nil step) in stepped
              do (assign (translate name) (translate-value step)))
        (loop for (name) in stepped
              for term in (mapcar #'stabilize (translate-values (mapcar #'third stepped)))
              do (assign (translate name) term)))))

(defun translate-do (bindings end body sequential wanted)
  (let ((*variables* (bind-all (loop for binding in (check-list bindings "the bindings")
                                     collect (destructure ((variable start &optional step) binding)
                                               (declare (ignore step))
                                               (list variable start)))
                               sequential)))
    (destructure ((test &rest results) end)
      (emit-loop (leave-if)
        (leave-if (translate-test test))
        (translate-body body nil)
        (emit-steps bindings sequential))
      (let ((term (translate-body results wanted)))
        (if test term (term :never nil))))))

(define-operator do (bindings end-clause &body body)
  (translate-do bindings end-clause body nil wanted))

(define-operator do* (bindings end-clause &body body)
  (translate-do bindings end-clause body t wanted))

(define-operator dotimes ((variable count) &body body)
  (multiple-value-bind (limits type)
      (unify (list (translate-value count)) #'integer-type-p "an integer count")
    (let* ((limit (term-code (stabilize (first limits))))
           (entry (bind variable (constant type 0)))
           (*variables* (cons entry *variables*)))
      (emit-loop (leave-if)
        (leave-if (c "~A >= ~A" (term-code (cdr entry)) limit))
        (translate-body body nil)
        (emit "++~A;" (term-code (cdr entry))))
      (no-value))))

;;;; The atomic operations. libsatom says which there are, and which requests are legal.

(in-package #:satom)

(cffi:defcstruct atomic-request
  (size :size) (op :int) (type :int) (order :int) (failure-order :int) (scope :int)
  (no-result :int))

(defun objection (&key operation element (order :seq-cst) failure-order (scope :device) space
                    no-result (set (cffi:null-pointer)))
  "Why libsatom refuses a request, or NIL. With a kernel set, it asks about that target."
  (with-struct (request atomic-request
                op (word-value :operation operation)
                type (cond ((null element) 0)
                           ((bool-type-p element) (word-value :type :bool))
                           (t (scalar-code element)))
                order (word-value :order order)
                failure-order (or (word-value :order failure-order) 0)
                scope (logior (word-value :scope scope) (or (word-value :space space) 0))
                no-result (if no-result 1 0))
    (let ((status (call-for :int "satom_kernel_check_atomic" :pointer set :pointer request)))
      (if (eq (status-keyword status) :invalid-argument)
          (last-message)
          (check-status status)))))

(defun option (form list)
  "The order or scope that FORM names."
  (let* ((word (expand-macro form))
         (word (if (and (symbolp word) (constantp word)) (symbol-value word) word)))
    (unless (member word (words list))
      (refuse (phrase "~S is not a known ~(~A~)." form list)
              :fix (phrase "write one of ~{~S~^ ~}" (words list))))
    word))

(defun check-option (request key list)
  "Refuses the option KEY of REQUEST if another word of LIST would make the request legal."
  (when-let (cause (apply #'objection request))
    (when-let (legal (remove-if (lambda (word) (apply #'objection key word request)) (words list)))
      (refuse cause :fix (phrase "for ~S write one of ~{~S~^ ~}" key legal)))))

(defun check-request (request)
  (when-let (cause (apply #'objection request))
    (check-option request :order :order)
    (check-option request :failure-order :order)
    (check-option request :scope :scope)
    (refuse cause)))

(defun c-constant (word)
  (c "SATOM_~A" (substitute #\_ #\- (symbol-name word))))

(defun checked-options (operation pointer order scope &key failure-order no-result)
  "Gives the order, the scope and the failure order in C. The request is put to each target too,
when the kernel is compiled for it."
  (let* ((type (and pointer (term-type pointer)))
         (space (and type (pointer-type-space type)))
         (order (option order :order))
         (scope (option scope :scope))
         (failure-order (and failure-order (option failure-order :order)))
         (name *name*) (form *form*) (origins *origins*))
    ;; No other thread can reach a local variable.
    (when (eq space :local)
      (setf scope :thread space nil))
    (let ((request (list :operation operation :element (and type (pointer-type-element type))
                         :order order :failure-order failure-order :scope scope :space space
                         :no-result no-result)))
      (check-request request)
      (push (lambda (set)
              (let ((*name* name) (*form* form) (*origins* origins))
                (check-request (list* :set set request))))
            (output-target-checks *output*)))
    (values (c-constant order)
            (c "~A~@[ | ~A~]" (c-constant scope) (and space (c-constant space)))
            (cond (failure-order (c-constant failure-order))
                  ((eq order :seq-cst) (c-constant order))
                  (t (c "SATOM_READ_PART(~A)" (c-constant order)))))))

(defun by-components-p (operation element)
  "A sum is atomic for each component, so it serves the vectors that libsatom lacks too."
  (and (vector-type-p element) (zerop (scalar-code element)) (member operation '(:add :sub))))

(defun defined-on-p (operation element)
  (or (by-components-p operation element) (not (objection :operation operation :element element))))

(defun check-operands (operation terms)
  "TERMS are a pointer and the operands. Gives the operands in the type of the pointer's cells."
  (destructuring-bind (pointer &rest operands) terms
    (let* ((type (term-type pointer))
           (element (if (pointer-type-p type) (pointer-type-element type) type)))
      (flet ((accepted ()
               (loop for element in (cons element (remove element *scalars*))
                     when (defined-on-p operation element)
                       collect (cons (pointer-to element :global)
                                     (mapcar (constantly element) operands)))))
        (unless (pointer-type-p type)
          (refuse (phrase "the first argument of ~A must be a pointer, but ~S is of type ~A."
                          (first *form*) (term-form pointer) (type-name type))
                  :given terms :accepted (accepted)
                  :fix (conversion-fix pointer (pointer-to type :global))))
        (unless (defined-on-p operation element)
          (refuse (phrase "~A is not defined on cells of type ~A."
                          (first *form*) (type-name element))
                  :given terms :accepted (accepted)
                  :fix (phrase "use cells of an accepted type~:[~;, or write the operation with ~
                                ATOMIC-UPDATE~]"
                               (defined-on-p :cas element))))
        (loop for operand in operands
              collect (convert operand element (phrase "an operand for ~A" (type-name type))
                               :given terms
                               :accepted (and (not (converts-p operand element)) (accepted))))))))

(defun atomic-code (function result type address operands &rest options)
  "Calls the header's macro FUNCTION on the cell of a pointer TYPE. OPERANDS are (C-TYPE CODE). The
macro is slow to compile, so it is expanded once for each TYPE and OPTIONS, in a helper."
  (let* ((arguments `((,(c-pointer (pointer-type-element type) (pointer-type-space type)) ,address)
                      ,@operands))
         (names (subseq '("cell" "a" "b") 0 (length arguments))))
    (c "~A(~{~A~^, ~})"
       (helper (c "~A_~A~{_~A~}" function (pointer-stem type)
                  (loop for option in options
                        collect (remove-if-not #'alpha-char-p
                                               (uiop:frob-substrings option '("SATOM_")))))
               (c "LISP_BULKY ~A $NAME(~{~A ~A~^, ~}) {~%    ~:[~;return ~]~A(~{~A~^, ~});~%}"
                  (if result (c-type result) "void")
                  (mapcan (lambda (argument name) (list (first argument) name)) arguments names)
                  result function (append names options)))
       (mapcar #'second arguments))))

(defun by-value (term)
  (list (c-type (term-type term)) (term-code term)))

(defun emit-access (operation function terms order scope &key (result t) no-result)
  "TERMS are the pointer and the operand, if there is one."
  (let* ((operands (check-operands operation terms))
         (pointer (first terms))
         (element (pointer-type-element (term-type pointer))))
    (multiple-value-bind (order scope)
        (checked-options operation pointer order scope :no-result no-result)
      (let ((call (atomic-code function (and result element) (term-type pointer)
                               (cell-address pointer) (mapcar #'by-value operands) order scope)))
        (cond (result (term element (declare-variable element call) :stable t))
              (t (emit "~A;" call)
                 (no-value)))))))

(defun by-components (pointer operand access)
  "Calls ACCESS with a pointer to each component of a vector's cell, and that of OPERAND."
  (let* ((type (pointer-type-element (term-type pointer)))
         (space (pointer-type-space (term-type pointer)))
         (operands (components operand))
         (address (cell-address pointer))
         (*checked* nil)
         (results (loop for member in (record-members type)
                        for operand in operands
                        collect (funcall access
                                         (pointer-term (pointer-to (record-component type) space)
                                                       (c "&~A->~(~A~)" address member) 1)
                                         operand))))
    (if (has-value-p (first results)) (vector-term type results) (no-value))))

(defun translate-access (operation function forms &rest options)
  (let* ((terms (translate-values forms))
         (type (term-type (first terms)))
         (element (and (pointer-type-p type) (pointer-type-element type))))
    (flet ((access (&rest terms) (apply #'emit-access operation function terms options)))
      (if (by-components-p operation element)
          (by-components (first terms) (first (check-operands operation terms)) #'access)
          (apply #'access terms)))))

(define-operator atomic-load (pointer &key (order :seq-cst) (scope :device))
  (translate-access :load "satom_load" (list pointer) order scope))

(defun access-operator (operation function &rest options)
  (operator (pointer value &key (order :seq-cst) (scope :device))
    (apply #'translate-access operation function (list pointer value) order scope options)))

(add-operator 'atomic-store (access-operator :store "satom_store" :result nil))
(add-operator 'atomic-exchange (access-operator :exchange "satom_exchange"))

;;; The operations without a form of their own in this file are arithmetic, and have two each.
(dolist (operation (set-difference (words :operation) '(:load :store :exchange :cas :fence)))
  (let ((word (string-downcase (substitute #\_ #\- (symbol-name operation))))
        (fetch (intern (c "ATOMIC-~A" operation) '#:satom))
        (store (intern (c "ATOMIC-STORE-~A" operation) '#:satom)))
    (export (list fetch store) '#:satom)
    (add-operator fetch (access-operator operation (c "satom_fetch_~A" word)))
    (add-operator store
                  (access-operator operation (c "satom_store_~A" word) :result nil :no-result t))))

(define-operator atomic-fence (&key (order :seq-cst) (scope :device))
  (multiple-value-bind (order scope) (checked-options :fence nil order scope)
    (emit "satom_fence(~A, ~A);" order scope)
    (no-value)))

;;; Compare-exchange

(defun exchange-code (type address seen desired order scope failure-order)
  (atomic-code "satom_compare_exchange" (scalar bool) type address
               `((,(c-pointer (pointer-type-element type) :local) ,(c "&~A" seen))
                 ,(by-value desired))
               order failure-order scope))

(defun emit-compare-exchange (terms order failure-order scope)
  "TERMS are the pointer, the expected and the desired value. Gives terms for whether it succeeded
and for the old value."
  (destructuring-bind (expected desired) (check-operands :cas terms)
    (let* ((pointer (first terms))
           (element (term-type expected))
           (seen (declare-variable element (term-code expected)))
           (code (multiple-value-call #'exchange-code
                   (term-type pointer) (cell-address pointer) seen desired
                   (checked-options :cas pointer order scope :failure-order failure-order))))
      (values (term (scalar bool) (declare-variable (scalar bool) code) :stable t)
              (term element seen :stable t)))))

(define-operator atomic-cas (pointer expected desired
                             &key (order :seq-cst) failure-order (scope :device))
  (nth-value 1 (emit-compare-exchange (translate-values (list pointer expected desired))
                                      order failure-order scope)))

(define-operator atomic-compare-exchange (pointer place desired
                                          &key (order :seq-cst) failure-order (scope :device))
  (let* ((pointer (stabilize (translate-value pointer)))
         (place (translate-place place))
         (terms (list pointer (stabilize place) (translate-value desired))))
    (when (and (pointer-type-p (term-type pointer))
               (not (eq (term-type place) (pointer-type-element (term-type pointer)))))
      (let ((element (pointer-type-element (term-type pointer))))
        (refuse (phrase "~S receives the cell's value, so it must have the cell's type."
                        (term-form place))
                :given terms :accepted (list (list (term-type pointer) element element))
                :fix (phrase "bind it to a value of type ~A" (type-name element)))))
    (multiple-value-bind (succeeded old) (emit-compare-exchange terms order failure-order scope)
      (emit-statement :if (c "!~A" (term-code succeeded)) (statements-of (assign place old)) '())
      succeeded)))

(define-operator atomic-update ((variable pointer) new-value &key (order :seq-cst) (scope :device))
  (let ((pointer (translate-value pointer)))
    (check-operands :cas (list pointer))
    (multiple-value-bind (order scope read-order) (checked-options :cas pointer order scope)
      (let* ((type (term-type pointer))
             (element (pointer-type-element type))
             (address (cell-address pointer))
             (load (atomic-code "satom_load" element type address '() read-order scope))
             (old (term element (declare-variable element load) :stable t)))
        (emit-loop (leave-if)
          (let* ((*variables* (cons (bind variable old) *variables*))
                 (new (convert (translate-value new-value) element "the new value")))
            (leave-if (exchange-code type address (term-code old) new order scope read-order))))
        old))))

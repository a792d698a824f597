;;;; Terms: C expressions with a type. How literals become terms, how terms change type, and what is
;;;; said when they cannot.

(in-package #:satom)

(defstruct (term (:constructor term (type code &key literals stable space start)))
  "CODE writes no variable or cell: whatever does has been emitted as a statement. TYPE is :VOID for
a form without a value, and :NEVER for one that returns from the function."
  type code
  literals   ; the numbers that it may be, if all are literals, whose type is open to change
  stable     ; whether it is a name or a constant whose value no later statement changes
  space      ; where it lies, if it is a place
  start      ; its first value, if it is a variable that started as a literal
  form)

(defun no-value ()
  (term :void nil))

(defun has-value-p (term)
  (not (keywordp (term-type term))))

;;; Refusals

(defvar *name* nil "The definition being checked.")
(defvar *form* nil "The innermost form being checked.")
(defvar *origins* '() "The macro and function calls that led to it.")

(defun whereabouts ()
  (list :name *name* :form *form* :origins *origins*))

(defun refuse (cause &key given accepted fix (as 'kernel-error))
  "GIVEN is a list of terms, and ACCEPTED a list of lists of types or names."
  (apply #'raise as
         :cause cause :fix fix
         :given (mapcar (lambda (term) (type-name (term-type term))) given)
         :accepted (loop for types in accepted
                         collect (mapcar (lambda (type)
                                           (if (symbolp type) type (type-name type)))
                                         types))
         (whereabouts)))

(defun start-fix (variable type)
  "Covers a sum of floats that starts as 0, and is thus an INT."
  (and (integerp (term-start variable)) (float-type-p type)
       (phrase "start ~S as ~S if it is to hold fractions"
               (term-form variable) `(,(type-name type) ,(term-start variable)))))

(defun conversion-fix (term type)
  "How to make TERM a TYPE."
  (let ((form (term-form term))
        (from (term-type term)))
    (cond ((not (has-value-p term)) nil)
          ((and (pointer-type-p type) (scalar-p from))
           (if (or (not (term-space term)) (not (eq from (pointer-type-element type))))
               (phrase "pass a pointer, such as (POINTER (AREF ARRAY INDEX)), for ~S" form)
               (phrase "wrap it in POINTER: ~S" `(pointer ,form))))
          ((pointer-type-p type)
           (if (eq (pointer-type-element from) (pointer-type-element type))
               "give each memory and shape a variable of its own, or call a function with each"
               (phrase "pass a pointer to ~A cells" (type-name (pointer-type-element type)))))
          ((pointer-type-p from) (phrase "read a cell: ~S" `(aref ,form 0)))
          ((and (vector-type-p from) (not (record-p type)))
           (phrase "take a component: ~A" (list (phrase "~A-X" (type-name from)) form)))
          ((vector-type-p type)
           (phrase "build one from numbers: ~A" (cons (type-name type) (record-members type))))
          ((or (record-p from) (record-p type)) nil)
          ((bool-type-p type) (phrase "compare it: ~S" `(/= ,form 0)))
          (t (phrase "~@[~A, or else ~]convert it: ~S"
                     (start-fix term type) `(,(type-name type) ,form))))))

(defun describe-type (type)
  (if (pointer-type-p type)
      (phrase "~A (~(~A~) memory~@[, ~{~D~^ by ~}~])"
              (type-name type) (pointer-type-space type) (pointer-type-dimensions type))
      (phrase "~A" (type-name type))))

;;; C's names for types

(defun c-element (element)
  (if (and (record-p element) (record-definition element))
      (helper (identifier-part (scalar-name element)) (record-definition element))
      (scalar-c-name element)))

(defun c-pointer (element space)
  (c (ecase space
       (:global "SATOM_GLOBAL_PTR(~A)")
       (:shared "SATOM_SHARED_PTR(~A)")
       (:local "~A *"))
     (c-element element)))

(defun pointer-stem (type)
  (c "~A_~A" (pointer-type-space type) (identifier-part (type-name (pointer-type-element type)))))

(defun c-type (type)
  "A pointer carries its array's bounds. Where nothing checks them, the compiler drops them."
  (if (scalar-p type)
      (c-element type)
      (helper (c "~A_pointer" (pointer-stem type))
              "typedef struct {
    $CELLS cells;
    uint64_t at, count;
} $NAME;"
              "$CELLS" (c-pointer (pointer-type-element type) (pointer-type-space type)))))

(defun declare-variable (type code &optional symbol)
  (let ((name (fresh-name symbol)))
    (emit-statement :declare (c-type type) name code)
    name))

(defun stabilize (term)
  "Evaluates TERM here and now."
  (if (term-stable term)
      term
      (let ((copy (copy-term term)))
        (setf (term-code copy) (declare-variable (term-type term) (term-code term))
              (term-stable copy) t)
        copy)))

(defun expression (type control &rest arguments)
  "A long expression is cut into statements, since C compilers limit the nesting of brackets."
  (let ((term (term type (apply #'c control arguments))))
    (if (> (length (term-code term)) 200) (stabilize term) term)))

;;; Literals

(defun float-code (number bits)
  (let ((suffix (if (= bits 32) "f" "")))
    (cond ((nan-p number) (c "(0.0~A / 0.0~:*~A)" suffix))
          ((not (finite-p number)) (c "(~:[~;-~]1.0~A / 0.0~:*~A)" (minusp number) suffix))
          (t (let ((float (float number (if (= bits 32) 1f0 1d0))))
               (c (if (minusp (float-sign float)) "(~A~A)" "~A~A")
                  (substitute #\e #\d (c "~A" float)) suffix))))))

(defun integer-code (number type)
  (let ((suffix (c "~:[~;U~]~:[~;L~]" (kind-p type :unsigned) (= (scalar-bits type) 64))))
    (cond ((< (scalar-bits type) 32) (c "((~A)~D)" (c-type type) number))
          ((>= number 0) (c "~D~A" number suffix))
          ;; C would read the digits of the least value as a wider type.
          ((= number (integer-range type)) (c "(~D~A - 1)" (1+ number) suffix))
          (t (c "(~D~A)" number suffix)))))

(defun constant (type value)
  (term type
        (cond ((bool-type-p type) (if value "1" "0"))
              ((integer-type-p type) (integer-code value type))
              ((eq type (scalar half))
               (c "satom_to_f16(~A)" (float-code (half-to-float (half-bits value)) 64)))
              (t (float-code value (scalar-bits type))))
        :stable t))

(defun literal (number)
  (let ((type (find-if (lambda (type) (holds-p type number))
                       (typecase number
                         (integer (list (scalar int) (scalar int64) (scalar uint64)))
                         (double-float (list (scalar double)))
                         (real (list (scalar float)))))))
    (unless type
      (refuse (phrase "no type of the kernel language holds ~S." number)))
    (term type (term-code (constant type number)) :literals (list number) :stable t)))

(defun literal-value (term)
  "The number that TERM is, if that is known. It has one in LITERALS for each branch taken to it."
  (destructuring-bind (&optional number &rest others) (term-literals term)
    (and (not others) number)))

;;; Conversions

(defun widens-p (from to)
  (and (number-type-p from) (number-type-p to)
       (< (scalar-bits from) (scalar-bits to))
       (or (eq (scalar-kind from) (scalar-kind to))
           (and (kind-p from :unsigned) (kind-p to :signed)))))

(defun same-pointer-type-p (a b)
  (and (pointer-type-p a)
       (eq (pointer-type-element a) (pointer-type-element b))
       (eq (pointer-type-space a) (pointer-type-space b))
       (equal (pointer-type-dimensions a) (pointer-type-dimensions b))))

(defun converts-p (term type)
  "Whether TERM becomes TYPE unasked: a literal takes any type that holds it, and a number widens."
  (let ((from (term-type term)))
    (cond ((pointer-type-p type) (same-pointer-type-p from type))
          ((term-literals term) (every (lambda (x) (holds-p type x)) (term-literals term)))
          (t (or (eq from type) (widens-p from type))))))

(defun working-type (type)
  "The type in which C computes for TYPE."
  (if (eq type (scalar half)) (scalar float) type))

(defun working-code (term)
  (c (if (eq (term-type term) (scalar half)) "satom_from_f16(~A)" "~A") (term-code term)))

(defun from-working (type control &rest arguments)
  "A term for code of TYPE's working type."
  (expression type (if (eq type (scalar half)) "satom_to_f16(~?)" "~?") control arguments))

(defun saturating-conversion (from to)
  "C leaves a float that is out of range undefined, and the devices differ."
  (multiple-value-bind (least greatest) (integer-range to)
    (helper (c "~A_from_~A" (string (scalar-name to)) (string (scalar-name from)))
            "SATOM_FUNCTION $TO $NAME($FROM x) {
    return x != x ? 0 : x <= $LOW ? $LEAST : x >= $HIGH ? $GREATEST : ($TO)x;
}"
            "$TO" (c-type to) "$FROM" (c-type from)
            "$LOW" (float-code least (scalar-bits from))
            "$HIGH" (float-code (1+ greatest) (scalar-bits from))
            "$LEAST" (integer-code least to) "$GREATEST" (integer-code greatest to))))

(defun cast (term type)
  "Converts any scalar to any other."
  (let ((from (term-type term))
        (number (literal-value term)))
    (cond ((and number (holds-p type number)) (constant type number))
          ((eq from type) (term type (term-code term) :stable (term-stable term)))
          ((bool-type-p type) (expression type "(~A != 0)" (working-code term)))
          ((and (float-type-p from) (integer-type-p type))
           (expression type "~A(~A)"
                       (saturating-conversion (working-type from) type) (working-code term)))
          ((eq type (scalar half)) (from-working type "(double)~A" (term-code term)))
          (t (expression type "((~A)~A)" (c-type type) (working-code term))))))

(defun convert (term type what &key (given (list term)) (accepted (list (list type))) fix)
  "TERM as a TYPE, if it becomes one unasked. WHAT names its role."
  (cond ((not (converts-p term type))
         (refuse (if (and (literal-value term) (integerp (literal-value term))
                          (number-type-p type))
                     (phrase "~A must be of type ~A, which does not hold ~D."
                             what (describe-type type) (literal-value term))
                     (phrase "~A must be of type ~A, but ~S is of type ~A."
                             what (describe-type type) (term-form term)
                             (describe-type (term-type term))))
                 :given given :accepted accepted :fix (or fix (conversion-fix term type))))
        ((pointer-type-p type) term)
        (t (cast term type))))

(defun candidate-types (terms)
  "The types of TERMS, the likeliest to be meant first: a literal follows the other terms, unless it
is written as a double."
  (flet ((rank (term)
           (let ((type (term-type term)))
             (+ (if (scalar-p type) (scalar-bits type) 0)
                (if (and (term-literals term) (not (eq type (scalar double)))) 0 100)))))
    (mapcar #'term-type (stable-sort (copy-list terms) #'> :key #'rank))))

(defun common-type (terms)
  (find-if (lambda (type) (every (lambda (term) (converts-p term type)) terms))
           (candidate-types terms)))

(defun unify (terms predicate kinds)
  "Converts TERMS to one type that satisfies PREDICATE. KINDS says in words which do."
  (let* ((accepted (remove-if-not predicate *scalars*))
         (type (find-if (lambda (type)
                          (and (member type accepted)
                               (every (lambda (term) (converts-p term type)) terms)))
                        (append (candidate-types terms)
                                (and (every #'term-literals terms) (list (scalar float)))))))
    (unless type
      (let* ((sound (remove-if-not (lambda (type) (member type accepted)) (candidate-types terms)))
             (meant (or (find-if #'float-type-p sound) (first sound)
                        (find (scalar int) accepted) (find (scalar float) accepted)
                        (first accepted))))
        (refuse (phrase "~A takes ~A~:[~; of one type~]." (first *form*) kinds (rest terms))
                :given terms
                :accepted (loop for type in accepted
                                collect (make-list (min 4 (length terms)) :initial-element type))
                :fix (conversion-fix (find-if-not (lambda (term) (converts-p term meant)) terms)
                                     meant))))
    (values (mapcar (lambda (term) (cast term type)) terms) type)))

;;;; Arithmetic, comparisons, bits and casts. Integers wrap, and nothing is left undefined, so that
;;;; every device gives the same result and none traps.

(in-package #:satom)

(defun numbers (terms)
  (unify terms #'number-type-p "numbers"))

(defun integers (terms)
  (unify terms #'integer-type-p "integers"))

(defun fold (function terms)
  "If TERMS are all integer literals, the literal that FUNCTION makes of them."
  (let ((values (mapcar #'literal-value terms)))
    (and (every #'integerp values) (literal (values (apply function values))))))

(defun unsigned-c-name (type)
  "The type in which C's arithmetic wraps for TYPE."
  (if (= (scalar-bits type) 64) "uint64_t" "uint32_t"))

(defun typed-helper (name type template &rest substitutions)
  "In TEMPLATE, $T is TYPE and $U the unsigned type that wraps for it."
  (apply #'helper (c "~A_~A" (string (scalar-name type)) name) template
         (append substitutions (list "$T" (c-type type) "$U" (unsigned-c-name type)))))

(defun infix (sign a b)
  (let ((type (term-type a)))
    (if (float-type-p type)
        (from-working type "(~A ~A ~A)" (working-code a) sign (working-code b))
        (expression type "(~A)((~A)~A ~A ~A)"
                    (c-type type) (unsigned-c-name type) (term-code a) sign (term-code b)))))

(defun combine (function sign terms &optional (unify #'numbers))
  (or (fold function terms)
      (reduce (lambda (a b) (infix sign a b)) (funcall unify terms))))

(defun with-contagion (terms)
  "As in Lisp, integers beside a FLOAT or a DOUBLE take its type. A HALF is too small for that."
  (let ((float (find-if #'float-type-p (candidate-types terms))))
    (if (member float (list nil (scalar half)))
        terms
        (loop for term in terms
              collect (if (integer-type-p (term-type term)) (cast term float) term)))))

(defun arithmetic (sign operation terms)
  "OPERATION combines numbers of one type. Where TERMS mix integers, floats and vectors, they are
taken two at a time from the left, so that integers divide as integers until they meet a float."
  (let ((type (common-type terms)))
    (if (or (not (rest terms)) (number-type-p type))
        (if (vector-type-p type) (first terms) (funcall operation terms))
        (reduce (lambda (a b)
                  (if (some (lambda (term) (vector-type-p (term-type term))) (list a b))
                      (vector-arithmetic sign a b (lambda (a b) (infix sign a b)))
                      (funcall operation (with-contagion (list a b)))))
                terms))))

(defun add (terms) (arithmetic "+" (lambda (terms) (combine #'+ "+" terms)) terms))
(defun subtract (terms) (arithmetic "-" (lambda (terms) (combine #'- "-" terms)) terms))
(defun multiply (terms) (arithmetic "*" (lambda (terms) (combine #'* "*" terms)) terms))

(defun negate (term)
  (cond ((literal-value term) (literal (- (literal-value term))))
        ((vector-type-p (term-type term))
         (vector-term (term-type term) (mapcar #'negate (components term))))
        (t (multiple-value-bind (terms type) (numbers (list term))
             (if (float-type-p type)
                 (from-working type "(-~A)" (working-code (first terms)))
                 (infix "-" (constant type 0) (first terms)))))))

(define-operator + (&rest numbers)
  (add (translate-values numbers)))

(define-operator * (&rest numbers)
  (multiply (translate-values numbers)))

(define-operator - (number &rest more-numbers)
  (let ((terms (translate-values (cons number more-numbers))))
    (if more-numbers (subtract terms) (negate (first terms)))))

(define-operator 1+ (number)
  (combine #'+ "+" (translate-values (list number 1))))

(define-operator 1- (number)
  (combine #'- "-" (translate-values (list number 1))))

(defun increment (operation)
  (operator (place &optional (delta 1))
    (let* ((place (translate-place place))
           (type (term-type place))
           (delta (translate-value delta)))
      (when (float-type-p type)
        (setf delta (second (with-contagion (list place delta)))))
      (when (number-type-p type)
        (setf delta (convert-for place delta "the change to")))
      (assign place (funcall operation (list place delta))))))

(add-operator 'incf (increment #'add))
(add-operator 'decf (increment #'subtract))

(define-operator dot (a b)
  (let ((terms (translate-values (list a b))))
    (unless (vector-type-p (common-type terms))
      (refuse-vectors "takes two vectors of one type" terms (lambda (type) `((,type ,type)))))
    (add (mapcar (lambda (a b) (infix "*" a b))
                 (components (first terms)) (components (second terms))))))

;;; Division

(defun division-helper (name type)
  "Its divisor is never zero. The least integer over -1 would trap on a CPU."
  (flet ((define (body &rest substitutions)
           (apply #'typed-helper name type
                  (c "SATOM_FUNCTION $T $NAME($T a, $T b) {~%    ~A~%}" body)
                  (append substitutions
                          (list "$MINUS_ONE" (if (kind-p type :signed) "b == -1" "0")))))
         (using (name) (division-helper name type)))
    (ecase name
      (truncate (define "return $MINUS_ONE ? ($T)(0 - ($U)a) : a / b;"))
      (rem (define "return $MINUS_ONE ? 0 : a % b;"))
      (floor (define "return $QUOTIENT(a, b) - ($REM(a, b) != 0 && (a < 0) != (b < 0));"
                     "$QUOTIENT" (using 'truncate) "$REM" (using 'rem)))
      (ceiling (define "return $QUOTIENT(a, b) + ($REM(a, b) != 0 && (a < 0) == (b < 0));"
                       "$QUOTIENT" (using 'truncate) "$REM" (using 'rem)))
      (mod (define "return $REM(a, b) + ($REM(a, b) != 0 && (a < 0) != (b < 0) ? b : 0);"
                   "$REM" (using 'rem))))))

(defun nonzero-code (divisor)
  "Zero counts as one, once it has been reported."
  (let ((code (term-code (stabilize divisor))))
    (when *checked*
      (emit "if (~A == 0) ~A(~A, 0, 0);"
            code (report-helper) (site-arguments "a thread divided an integer by zero.")))
    (c "(~A ? ~:*~A : 1)" code)))

(defun divide-integers (name a b)
  "NAME is the Lisp function whose first value is wanted."
  (let ((known (literal-value b)))
    (when (eql known 0)
      (refuse "it divides an integer by zero."))
    (or (fold name (list a b))
        (destructuring-bind (a b) (integers (list a b))
          (expression (term-type a) "~A(~A, ~A)" (division-helper name (term-type a))
                      (term-code a) (if known (term-code b) (nonzero-code b)))))))

(defun divide (terms)
  (multiple-value-bind (converted type) (numbers terms)
    (if (float-type-p type)
        (reduce (lambda (a b) (infix "/" a b)) converted)
        ;; Literals stay literals, so that they fold and are known not to be zero.
        (reduce (lambda (a b) (divide-integers 'truncate a b))
                (mapcar (lambda (term converted) (if (literal-value term) term converted))
                        terms converted)))))

(define-operator / (number &rest more-numbers)
  (arithmetic "/" #'divide
              (translate-values (if more-numbers (cons number more-numbers) (list 1 number)))))

;;; Comparisons

(defun compare (sign pairs)
  (expression (scalar bool) "(~:[1~;~:*~{~A~^ && ~}~])"
              (loop for (a b) in pairs
                    collect (c "~A ~A ~A" (working-code a) sign (working-code b)))))

(defun comparison (sign)
  (operator (number &rest more-numbers)
    (let ((terms (translate-values (cons number more-numbers))))
      (setf terms (if (member sign '("==" "!=") :test #'string=)
                      (unify terms #'identity "numbers or bools")
                      (numbers terms)))
      (when (cddr terms)
        (setf terms (mapcar #'stabilize terms)))
      (compare sign (if (string= sign "!=")
                        (loop for (a . others) on terms
                              append (loop for b in others collect (list a b)))
                        (mapcar #'list terms (rest terms)))))))

(loop for (name sign) on '(= "==" /= "!=" < "<" > ">" <= "<=" >= ">=") by #'cddr
      do (add-operator name (comparison sign)))

(defun comparison-with-zero (sign)
  (operator (number)
    (compare sign (list (numbers (translate-values (list number 0)))))))

(loop for (name sign) on '(zerop "==" plusp ">" minusp "<") by #'cddr
      do (add-operator name (comparison-with-zero sign)))

(defun parity (form remainder)
  (expression (scalar bool) "((~A & 1) == ~D)"
              (term-code (first (integers (translate-values (list form))))) remainder))

(define-operator evenp (integer) (parity integer 0))
(define-operator oddp (integer) (parity integer 1))

;;; Bits

(define-operator logand (&rest integers)
  (combine #'logand "&" (translate-values integers) #'integers))

(define-operator logior (&rest integers)
  (combine #'logior "|" (translate-values integers) #'integers))

(define-operator logxor (&rest integers)
  (combine #'logxor "^" (translate-values integers) #'integers))

(define-operator xor (a b)
  (combine #'logxor "^" (translate-values (list a b))
           (lambda (terms) (unify terms (complement #'float-type-p) "integers or bools"))))

(define-operator lognot (integer)
  (let ((terms (translate-values (list integer))))
    (or (fold #'lognot terms)
        (multiple-value-bind (terms type) (integers terms)
          (expression type "((~A)~~~A)" (c-type type) (term-code (first terms)))))))

(defun shift (integer count direction)
  "As ASH, by DIRECTION times COUNT. C leaves a count of the type's width or more undefined."
  (destructuring-bind (&whole terms integer count) (translate-values (list integer count))
    (when-let (wrong (find-if-not #'integer-type-p terms :key #'term-type))
      (refuse (phrase "~A takes integers." (first *form*))
              :given terms :accepted '((integer integer))
              :fix (conversion-fix wrong (scalar int))))
    (or (and (typep (literal-value count) '(integer -64 64))
             (fold (lambda (integer count) (ash integer (* direction count))) terms))
        (let ((type (term-type integer)))
          (expression type "~A(~A, ~A, ~D)"
                      (typed-helper "shift" type
                                    "SATOM_FUNCTION $T $NAME($T x, int64_t count, int direction) {
    count = direction * (count < -64 ? -64 : count > 64 ? 64 : count);
    if (count >= 0)
        return count < $BITS ? ($T)(($U)x << count) : 0;
    return -count < $BITS ? x >> -count : x < 0 ? -1 : 0;
}"
                                    "$BITS" (scalar-bits type))
                      (term-code integer) (term-code count) direction)))))

(define-operator (ash shl) (integer count) (shift integer count 1))
(define-operator shr (integer count) (shift integer count -1))

;;; Casts

(defun translate-cast (form type)
  (let ((term (translate-value form)))
    (unless (member (term-type term) *scalars*)
      (refuse (phrase "a ~A cannot be converted."
                      (if (record-p (term-type term)) (type-name (term-type term)) "pointer"))
              :given (list term) :accepted (mapcar #'list *scalars*)
              :fix (conversion-fix term type)))
    (cast term type)))

(dolist (type *scalars*)
  (let ((type type))
    (dolist (name (scalar-names type))
      (add-operator name (operator (value) (translate-cast value type))))))

(define-operator coerce (value type)
  (translate-cast value (find-type (if (typep type '(cons (eql quote) cons)) (second type) type)
                                   (lambda (type) (member type *scalars*)) "a scalar type")))

;;;; The mathematical functions. CUDA C++ and OpenCL C overload the same names for float and double.

(in-package #:satom)

(defun floats (terms)
  (unify terms #'float-type-p "floating-point numbers"))

(defparameter *instructions*
  '("sqrt" "rsqrt" "fma" "fabs" "fmin" "fmax" "floor" "ceil" "trunc" "rint")
  "The other functions are long, and compilers expand them at each call.")

(defun float-call (function terms)
  (multiple-value-bind (terms type) (floats terms)
    (from-working type "~A(~{~A~^, ~})"
                  (if (member function *instructions* :test #'string=)
                      function
                      (typed-helper function (working-type type)
                                    (c "LISP_BULKY $T $NAME(~{$T ~A~^, ~}) {~@
                                        ~4@Treturn $FUNCTION(~:*~{~A~^, ~});~%}"
                                       (subseq '("a" "b") 0 (length terms)))
                                    "$FUNCTION" function))
                  (mapcar #'working-code terms))))

(defun unary-function (function)
  (operator (number) (float-call function (translate-values (list number)))))

(dolist (name '(sqrt rsqrt cbrt exp exp2 expm1 log2 log10 log1p erf erfc
                sin cos tan asin acos sinh cosh tanh asinh acosh atanh))
  (add-operator name (unary-function (string-downcase name))))

(define-operator hypot (x y)
  (float-call "hypot" (translate-values (list x y))))

(define-operator fma (x y z)
  (float-call "fma" (translate-values (list x y z))))

(define-operator atan (y &optional (x nil two))
  (float-call (if two "atan2" "atan") (translate-values (if two (list y x) (list y)))))

(define-operator log (number &optional (base nil two))
  (reduce (lambda (a b) (infix "/" a b))
          (loop for term in (floats (translate-values (if two (list number base) (list number))))
                collect (float-call "log" (list term)))))

(define-operator expt (base power)
  (destructuring-bind (base power) (translate-values (list base power))
    (or (and (typep (literal-value power) '(integer 0 64)) (fold #'expt (list base power)))
        (float-call "pow" (list base (if (and (float-type-p (term-type base))
                                              (integer-type-p (term-type power)))
                                         (cast power (term-type base))
                                         power))))))

(defun fast-function (intrinsic parameters exact forms)
  "CUDA's quicker and rougher version for float. EXACT gives the term for the other cases."
  (multiple-value-bind (terms type) (floats (translate-values forms))
    (if (eq type (scalar float))
        (expression type "~A(~{~A~^, ~})"
                    (helper (c "fast_~A" (string-left-trim "_" intrinsic))
                            (c "SATOM_FUNCTION float $NAME(~{float ~A~^, ~}) {~@
                                #ifdef __CUDACC__~%    return ~A(~{~A~^, ~});~@
                                #else~%    return ~A;~@
                                #endif~%}"
                               parameters intrinsic parameters
                               (term-code (apply exact (loop for name in parameters
                                                             collect (term type name))))))
                    (mapcar #'term-code terms))
        (apply exact terms))))

(define-operator __exp (number)
  (fast-function "__expf" '("x") (lambda (x) (float-call "exp" (list x))) (list number)))

(define-operator __divide (dividend divisor)
  (fast-function "__fdividef" '("x" "y") (lambda (x y) (infix "/" x y)) (list dividend divisor)))

;;; Functions of integers too

(defun extreme (function sign forms)
  (let ((terms (translate-values forms)))
    (or (fold function terms)
        (reduce (lambda (a b)
                  (if (float-type-p (term-type a))
                      (float-call (c "f~(~A~)" function) (list a b))
                      (let ((a (stabilize a)) (b (stabilize b)))
                        (expression (term-type a) "(~A ~A ~A ? ~A : ~A)" (term-code a) sign
                                    (term-code b) (term-code a) (term-code b)))))
                (numbers terms)))))

(define-operator min (number &rest more-numbers) (extreme 'min "<" (cons number more-numbers)))
(define-operator max (number &rest more-numbers) (extreme 'max ">" (cons number more-numbers)))

(define-operator abs (number)
  (multiple-value-bind (terms type) (numbers (translate-values (list number)))
    (if (float-type-p type)
        (float-call "fabs" terms)
        (let ((x (stabilize (first terms))))
          (expression type "(~A < 0 ? ~A : ~2:*~A)" (term-code x) (term-code (negate x)))))))

(define-operator signum (number)
  (multiple-value-bind (terms type) (numbers (translate-values (list number)))
    (let ((x (stabilize (first terms))))
      (from-working type "((~A)(~A > 0 ? 1 : ~:*~A < 0 ? -1 : ~:*~A))"
                    (c-type (working-type type)) (working-code x)))))

;;; Rounding and remainders

(defun rounding (name function)
  "Gives an INT for floats, as cl-cuda's FLOOR does."
  (operator (number &optional (divisor nil two))
    (let ((terms (translate-values (if two (list number divisor) (list number)))))
      (multiple-value-bind (converted type) (if (and two (eq name 'round))
                                                (floats terms)
                                                (numbers terms))
        (cond ((float-type-p type)
               (cast (float-call function (list (reduce (lambda (a b) (infix "/" a b)) converted)))
                     (scalar int)))
              (two (apply #'divide-integers name terms))
              (t (first converted)))))))

(loop for (name function) on '(floor "floor" ceiling "ceil" truncate "trunc" round "rint") by #'cddr
      do (add-operator name (rounding name function))
         (add-operator (c "F~A" name) (unary-function function)))

(define-operator double-to-int-rn (number)
  (cast (float-call "rint" (translate-values (list number))) (scalar int)))

(defun remainder (name forms)
  (let ((terms (translate-values forms)))
    (multiple-value-bind (converted type) (numbers terms)
      (cond ((integer-type-p type) (apply #'divide-integers name terms))
            ((eq name 'rem) (float-call "fmod" converted))
            (t (float-call (typed-helper "mod" (working-type type)
                                         "SATOM_FUNCTION $T $NAME($T a, $T b) {
    const $T rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}")
                           converted))))))

(define-operator mod (number divisor) (remainder 'mod (list number divisor)))
(define-operator rem (number divisor) (remainder 'rem (list number divisor)))

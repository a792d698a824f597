;;;; Runs every form but the atomics. Where Common Lisp has the form, it gives the expected value.

(in-package #:satom-tests)

(defparameter *inputs*
  '((a int 7) (b int -3) (zero int 0) (least int -2147483648) (big uint64 18446744073709551615)
    (x float 0.75) (y float -2.5) (p double 0.625d0) (h half 1.5) (yes bool t) (no bool nil)))

(defun lisp-value (form &optional (inputs *inputs*))
  (let ((sb-ext:*evaluator-mode* :interpret))
    (eval `(let ,(loop for (name nil value) in inputs collect (list name value)) ,form))))

(defun as-in-lisp (type &rest forms)
  (loop for form in forms collect (list type form (lisp-value form))))

(defconstant +scale+ 6)

(defkernel square (int ((n int)))
  (* n n))

(defkernel sign-of (int ((n int)))
  (if (< n 0) (return -1))
  (when (> n 0) (return 1))
  (return 0))

(defkernel first-factor (int ((n int)))
  (do ((i 2 (1+ i))) (nil)
    (if (zerop (mod n i)) (return i))))

(defkernel add-to (void ((cell int*) (n int)))
  (when (zerop n) (return))
  (incf (aref cell 0) n))

(defkernel next-cell (int* ((cell int*)))
  (return (pointer (aref cell 1))))

(defkernelmacro swap (one other)
  "Exchanges two places."
  (let ((old (gensym)))
    `(let ((,old ,one)) (set ,one ,other) (set ,other ,old))))

(defkernel-symbol-macro twice-a (* 2 a))

(defun control-rows ()
  (append
   (as-in-lisp 'int
               '(let ((a b) (b a)) (- a b))
               '(let* ((a b) (b a)) (- a b))
               '(progn 1 a)
               '(locally (declare (optimize (safety 0))) (+ a +scale+))
               '(if yes a b) '(if no a b) '(if (< a b) 1 (if (< b a) 2 3))
               '(cond ((< a 0) 1) ((< b 0) 2) (t 3))
               '(cond ((< a 0) 1) ((> b 0) 2) (t 3))
               '(let ((n 0)) (when yes (incf n)) (when no (incf n 2)) n)
               '(let ((n 0)) (unless yes (decf n)) (unless no (decf n 2)) n)
               '(let ((n 0) (m 0)) (setf n a m (1+ n)) (setq n (1- b)) (* n m))
               '(do ((i 0 (1+ i)) (sum 0 (+ sum i))) ((= i a) sum))
               '(do* ((i 0 (1+ i)) (sum 0 (+ sum i))) ((= i a) sum))
               '(do ((u a v) (v b u) (i 0 (1+ i))) ((= i 3) (- u v)))
               '(let ((n 0)) (dotimes (i a) (dotimes (j i) (incf n j))) n)
               '(let ((n a)) (+ n (setf n 1) n (progn (incf n 10) n)))
               '(let ((n 0)) (and no (> (incf n) 0)) (or yes (> (incf n) 0)) n)
               '(let ((n 0)) (and yes (> (incf n) 0)) (or no (> (incf n) 0)) n)
               '(symbol-macrolet ((c (+ a 1))) (let ((a c)) c))
               '(macrolet ((twice (form) `(+ ,form ,form))) (twice a))
               `(+ ,@(make-list 300 :initial-element 'a)))
   (as-in-lisp 'bool 't 'nil '(not yes) '(not no) '(and) '(or) '(and yes yes no) '(or no no yes)
               '(= a 7 7) '(/= a b a) '(/= a b 0) '(< b 0 a) '(> a b b) '(<= b b a) '(>= b a)
               '(< y x) '(zerop zero) '(plusp b) '(minusp y) '(evenp b) '(oddp b))
   '((bool (xor yes no) t) (bool (= yes no) nil) (int (xor a 2) 5)
     (int (let ((n 0)) (set n a) n) 7)
     (int (square (square b)) 81)
     (int (+ (* 100 (sign-of a)) (* 10 (sign-of zero)) (sign-of b)) 99)
     (int (first-factor (* a 11)) 7)
     (int (let ((n a)) (add-to (pointer n) 0) (add-to (pointer n) b) n) 4)
     (int (let ((old a) (new b)) (swap old new) (- old new)) -10)
     (int (let ((a 4)) twice-a) 8)
     (int (with-shared-memory ((grid int 3 (+ 2 2)) (total int))
            (syncthreads)
            (set (aref grid 1 3) a (aref grid 2 0) b total 1)
            (add-to (pointer total) (aref grid 1 3))
            (let ((cell (next-cell (pointer (aref grid 1 3)))))
              (+ (* 100 total) (* 10 (aref cell -1)) (aref cell 0))))
      867))))

(defun cast-rows ()
  (append
   (loop for (name type) in '((int8 int8) (uint8 uint8) (int16 int16) (uint16 uint16) (int int)
                              (uint uint) (int64 int64) (uint64 uint64) (int32 int) (uint32 uint)
                              (i8 int8) (u8 uint8) (i16 int16) (u16 uint16) (i32 int) (u32 uint)
                              (i64 int64) (u64 uint64))
         collect `(,type (,name (* b 12345)) ,(wrap type -37035)))
   '((bool (bool x) t) (bool (boolean zero) nil) (int (int yes) 1) (int (int y) -2)
     (uint8 (uint8 y) 0) (int8 (int8 (* x 1000)) 127) (int64 (int64 (/ p 0)) 9223372036854775807)
     (int (int (sqrt y)) 0) (uint8 (uint8 300) 44) (int (int h) 1)
     (float (float a) 7.0) (float (f32 p) 0.625) (float (single-float h) 1.5)
     (double (double big) 1.8446744073709552d19) (double (f64 x) 0.75d0)
     (double (double-float b) -3d0) (double (coerce a 'double) 7d0)
     (half (half (+ 2042 a)) 2048.0) (half (f16 (+ p 1d-9)) 0.625) (half (* h 1/3) 0.5)
     (int64 (* (int64 a) least) -15032385536) (int64 (+ (uint a) (int64 b)) 4)
     (double (+ x p) 1.375d0) (float (+ x h) 2.25) (double (* x 0.5d0) 0.375d0)
     (uint8 (if yes 255 0) 255) (float (if no 1 0.5) 0.5) (double pi #.pi)
     (int64 -9223372036854775808 -9223372036854775808) (int -2147483648 -2147483648)
     (uint64 (1- (expt 2 63)) 9223372036854775807) (float -0.0 -0.0) (float 1e-40 1e-40)
     (float sb-ext:single-float-negative-infinity #.sb-ext:single-float-negative-infinity))))

(defun edge-rows ()
  '((int (/ least (+ b 2)) -2147483648) (int (rem least (+ b 2)) 0) (int (abs least) -2147483648)
    (float (/ a 2 0.5) 6.0) (double (* a p) 4.375d0)
    (int (/ a b) -2) (int (/ 100 a 2) 7) (int (/ 7 2) 3) (float (/ y) -0.4) (int (+) 0) (int (*) 1)
    (int (shl a 2) 28) (int (shr b 1) -2) (int (shl a (+ a 25)) 0) (int (shr b (* a 100)) -1)
    (uint64 (shr big 63) 1) (uint64 (+ big 2) 1) (int (double-to-int-rn (* p 4)) 2)
    (float (max (sqrt y) x) 0.75) (bool (/= (sqrt y) (sqrt y)) t)))

(defun maths-rows ()
  (append
   (as-in-lisp 'float '(+ x y 1) '(- x y) '(- x) '(* x y) '(abs y) '(signum y) '(min x y) '(max x y)
               '(+ a b x) '(* a 0.5) '(- x a) '(/ y b) '(let ((sum x)) (incf sum a))
               '(mod y x) '(rem y x) '(ffloor y) '(fceiling y) '(ftruncate y) '(fround y))
   (as-in-lisp 'int '(floor y) '(ceiling y) '(truncate y) '(round y) '(floor y x) '(floor a))
   (loop for (form model)
           in '(((sqrt x)) ((exp x)) ((log x)) ((log x 3) (/ (log x) (log 3d0)))
                ((sin x)) ((cos x)) ((tan x)) ((asin x))
                ((acos x)) ((atan x)) ((atan x (- x))) ((sinh x)) ((cosh x)) ((tanh x)) ((asinh x))
                ((acosh (1+ x))) ((atanh x)) ((expt x x)) ((expt x a)) ((/ x 3))
                ((rsqrt x) (/ (sqrt x))) ((cbrt x) (expt x (/ 3d0))) ((exp2 x) (expt 2 x))
                ((expm1 x) (1- (exp x))) ((log2 x) (/ (log x) (log 2d0)))
                ((log10 x) (/ (log x) (log 10d0))) ((log1p x) (log (1+ x)))
                ((hypot x 1) 1.25d0) ((fma x 4 x) 3.75d0) ((__exp x) (exp x))
                ((__divide x 3) 0.25d0)
                ;; From Python's math module.
                ((erf x) 0.7111556336535151d0) ((erfc x) 0.2888443663464849d0))
         for expected = (lisp-value (or model form) '((x double 0.75d0) (a int 7)))
         append `((float ,form ,expected 1d-6)
                  (double (let ((x (double x))) ,form) ,expected 1d-14)))
   '((half (sqrt (+ h 0.75)) 1.5) (half (- (/ (* h h) 3) h) -0.75) (half (- h) -1.5))))

(defun integer-rows (type)
  "M's top bit is set, so that it is negative if it can be, and sums and products wrap."
  (let* ((m (wrap type -121))
         (inputs `((m ,type ,m) (n ,type 7))))
    (loop for form in '((+ m m n) (- n m) (- m) (* m m n) (truncate m n) (floor m n) (ceiling m n)
                        (mod m n) (rem m n) (mod n m) (min m n) (max m n) (abs m) (signum m)
                        (logand m n) (logior m n) (logxor m n) (lognot m) (ash m n) (ash m -3))
          collect `(,type (let ((m (,type (+ (uint64 zero) ,(wrap 'uint64 m)))) (n (,type a)))
                            ,form)
                          ,(wrap type (lisp-value form inputs))))))

(deftest every-form
  (run-rows *inputs* (append (control-rows) (cast-rows) (edge-rows)))
  (run-rows *inputs* (append (maths-rows) (alexandria:mappend #'integer-rows *integer-types*))
            :safety 0)
  (is (untried-operators (lambda (name)
                           (not (or (atomic-name-p name) (vector-name-p name)
                                    (search "CURAND" name)))))
      '()))

(deftest index-variables
  (defkernel coordinates (void ((out int*)))
    (let* ((block (+ block-idx-x (* grid-dim-x (+ block-idx-y (* grid-dim-y block-idx-z)))))
           (thread (+ thread-idx-x (* block-dim-x (+ thread-idx-y (* block-dim-y thread-idx-z)))))
           (threads (* block-dim-x block-dim-y block-dim-z)))
      ;; Each thread stores what the opposite thread of its block has worked out.
      (with-shared-memory ((codes int 24))
        (set (aref codes thread)
             (+ thread-idx-x (* 10 thread-idx-y) (* 100 thread-idx-z) (* 1000 block-idx-x)
                (* 10000 block-idx-y) (* 100000 block-idx-z) (* 1000000 grid-dim-z)))
        (syncthreads)
        (set (aref out (+ (* block threads) thread)) (aref codes (- threads thread 1))))))
  (with-memory-block (out 'int (* 24 30))
    (coordinates out :grid-dim '(5 2 3) :block-dim '(4 3 2))
    (is (read-memory-block out)
        (alexandria:map-product
         (lambda (&rest digits) (reduce (lambda (sum digit) (+ (* 10 sum) digit)) digits))
         '(3) '(0 1 2) '(0 1) '(0 1 2 3 4) '(1 0) '(2 1 0) '(3 2 1 0)))))

(deftest barriers-in-loops-and-after-a-return
  (defkernel block-sum (int ((value int) (threads int)))
    (with-shared-memory ((sums int 64))
      (set (aref sums thread-idx-x) value)
      (do ((half 32 (/ half 2))) ((zerop half))
        (syncthreads)
        (when (and (< thread-idx-x half) (< (+ thread-idx-x half) threads))
          (incf (aref sums thread-idx-x) (aref sums (+ thread-idx-x half)))))
      (syncthreads)
      (aref sums 0)))
  (defkernel sum-some (void ((x int*) (n int)))
    (let ((i (+ thread-idx-x (* block-idx-x block-dim-x))))
      (when (>= thread-idx-x n) (return))
      (set (aref x i) (cond ((= block-idx-x 0) (block-sum (aref x i) n))
                            ((= block-idx-x 1) (- (block-sum 1 n)))
                            (t 0)))))
  (with-blocks ((x 'int (alexandria:iota 192)))
    (sum-some x 41 :grid-dim 3 :block-dim 64)
    (is (read-memory-block x)
        (loop for i below 192
              collect (if (< (mod i 64) 41) (nth (floor i 64) '(820 -41 0)) i)))))

(deftest a-shared-flag-is-shared
  (defkernel raise-flag (void ((seen bool*)))
    (with-shared-memory ((flag bool))
      (set flag nil)
      (syncthreads)
      (when (= thread-idx-x 2) (set flag t))
      (syncthreads)
      (set (aref seen thread-idx-x) flag)))
  (with-memory-block (seen 'bool 4)
    (raise-flag seen :block-dim 4)
    (is (read-memory-block seen) '(t t t t))))

(deftest arguments-of-every-type
  (let ((inputs (loop for type in *types*
                      for value in `(t ,@(mapcar (lambda (type) (wrap type -99)) *integer-types*)
                                       -65504.0 1.1 1.1d0)
                      collect (list (gensym) type value))))
    (run-rows inputs (loop for (name type value) in inputs collect (list type name value)))))

(deftest any-symbol-is-a-name
  (let* ((names (list 'int 'float 'list 'a-b 'a_b '|a-b| '|a b| '|| '|*/ "\\| '|x; }| '1+ '|9|
                      '|#include <x>| '|threadIdx| '|__global| '|kernel| 'faults 'first_site 'v1
                      'satom_load :order 'thread-idx-x 'pi (make-symbol "A-B") (make-symbol "A-B")
                      (make-symbol (map 'string #'code-char '(955 0 10 #x1f600)))
                      (make-symbol (make-string 5000 :initial-element #\x))))
         (functions (loop for name in names
                          for function = (make-symbol (symbol-name name))
                          do (eval `(defkernel ,function (int ((,name int))) (return (1+ ,name))))
                          collect function))
         (kernel (make-symbol "a kernel's /* name")))
    (eval `(defkernel ,kernel (void ((out int*) ,@(loop for name in names collect `(,name int))))
             ,@(loop for name in names
                     for function in functions
                     for index from 0
                     collect `(set (aref out ,index) (,function ,name)))))
    (with-memory-block (out 'int (length names))
      (apply kernel out (alexandria:iota (length names)))
      (is (read-memory-block out) (alexandria:iota (length names) :start 1)))))

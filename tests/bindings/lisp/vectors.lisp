;;;; The vector types, and random numbers.

(in-package #:satom-tests)

(defparameter *vector-types*
  '((float3 float 3) (float4 float 4) (double3 double 3) (double4 double 4)))

(defun named (&rest parts)
  (intern (format nil "~{~A~}" parts) '#:satom))

(defun vector-of (type &rest numbers)
  "Takes as many of NUMBERS as TYPE needs."
  (destructuring-bind (number size) (rest (assoc type *vector-types*))
    (apply (named 'make- type)
           (loop for x in numbers repeat size collect (float x (if (eq number 'float) 1f0 1d0))))))

(defun vector-rows (type number size)
  "U and V are arguments. Each expected component comes from the same form on numbers in Lisp."
  (let* ((u '(1 -2 4 8)) (v '(1/2 16 -1/4 2))
         (readers (loop for member in '(x y z w) repeat size collect (named type '- member)))
         (bindings `((u ,(alexandria:symbolicate 'u- type))
                     (v ,(alexandria:symbolicate 'v- type)))))
    (flet ((number (x) (float x (if (eq number 'float) 1f0 1d0)))
           (each (form)
             (apply #'vector-of type
                    (mapcar (lambda (u v) (eval `(let ((u ,u) (v ,v) (n 4)) u v n ,form))) u v))))
      (loop for (type form expected)
              in `(,@(loop for form in '((+ u v u) (- u v) (- u) (+ u) (* u 0.5) (* 2 n u) (* u v)
                                         (/ u n) (/ v) (if (> n 0) u v)
                                         (progn (incf u v) (decf u v) u))
                           collect (list type form (each form)))
                   (,type (,type ,@(subseq u 0 size)) ,(each 'u))
                   (,type (progn (set (,(first readers) u) 7) u)
                          ,(apply #'vector-of type 7 (rest u)))
                   (,number (dot u v)
                            ,(number (loop for a in u for b in v repeat size sum (* a b))))
                   ,@(loop for reader in readers
                           for x in u
                           collect `(,number (,reader (- u)) ,(number (- x)))))
            collect `(,type (let ,bindings ,form) ,expected)))))

(deftest vector-forms
  (run-rows `((n int 4)
              ,@(loop for (type) in *vector-types*
                      collect `(,(alexandria:symbolicate 'u- type) ,type ,(vector-of type 1 -2 4 8))
                      collect `(,(alexandria:symbolicate 'v- type) ,type
                                ,(vector-of type 1/2 16 -1/4 2))))
            (loop for each in *vector-types* append (apply #'vector-rows each)))
  (is (untried-operators #'vector-name-p) '()))

(deftest vectors-on-the-host
  (is (mapcar #'cffi-type-size '(bool int float3 float4 double3 double4 curand-state-xorwow int*))
      '(1 4 12 16 24 32 48 8))
  (is (with-double4 (x y z w) (make-double4 1d0 2d0 3d0 4d0) (list w z y x)) '(4d0 3d0 2d0 1d0))
  (is (list (float3-= (vector-of 'float3 1 2 3) (vector-of 'float3 1 2 3))
            (float3-= (vector-of 'float3 1 2 3) (vector-of 'float3 1 2 4)))
      '(t nil))
  (with-memory-blocks ((points 'float3 2) (counts 'uint64 1))
    (setf (memory-block-aref points 1) (vector-of 'float3 1 2 3))
    (is (cffi:mem-aref (memory-block-host-ptr points) :float 3) 1.0)
    (is (cffi:mem-aref (memory-block-host-ptr points) (cffi-type 'float3) 1)
        (vector-of 'float3 1 2 3))
    (signals type-error (setf (memory-block-aref points 0) (vector-of 'float4 1 2 3 4)) "FLOAT3")
    (signals satom-error (histogram-into counts points) "Bulk calls take numbers")))

(deftest sums-of-vectors-are-atomic
  (eval `(defkernel add-vectors (void ,(loop for (type) in *vector-types*
                                             collect (list type (pointer-to type))))
           ,@(loop for (type nil size) in *vector-types*
                   for step = `(,type ,@(subseq '(1 2 3 4) 0 size))
                   collect `(with-shared-memory ((sum ,type))
                              (when (zerop thread-idx-x) (set sum (* 0 ,step)))
                              (syncthreads)
                              (atomic-store-add (pointer sum) ,step :scope :block)
                              (atomic-sub ,type ,step :order :relaxed)
                              (syncthreads)
                              (when (zerop thread-idx-x)
                                (atomic-add (pointer (aref ,type 1)) sum)
                                (set (aref ,type (+ 2 block-idx-x))
                                     (atomic-add (pointer sum) ,step)))))))
  (let ((blocks (loop for (type) in *vector-types* collect (alloc-memory-block type 52))))
    (apply #'add-vectors (append blocks '(:grid-dim 50 :block-dim 64)))
    (loop for block in blocks
          do (is (read-memory-block block)
                 (loop for n in (list* -3200 3200 (make-list 50 :initial-element 64))
                       collect (vector-of (memory-block-type block) n (* 2 n) (* 3 n) (* 4 n))))
             (free-memory-block block))))

;;; What curand_kernel.h of cuRAND 10.4 gives on the host after curand_init(seed, sequence, offset),
;;; for the draws of DRAW below.
(defparameter *curand-draws*
  '(((0 0 0)
     0.740219355 0.51701279099749597d0 0.834283531 1.3532052661582781d0
     1.73410928 1.0624427525104201d0 0.187799111)
    ((1234 1 0)
     0.820180893 0.51176510385762097d0 -1.03783035 0.95565317111922576d0
     0.40523243 0.82866680031224127d0 0.377423793)
    ((1234 4095 7)
     0.984036803 0.25043288790036139d0 0.280544639 -1.2882323065050749d0
     0.903092206 0.82581207713388116d0 0.963976145)
    ((-1 2147483647 2147483647)
     0.197789967 0.96975278508155105d0 0.0938336402 1.5939539761290136d0
     -0.0597198978 -1.215022867846516d0 0.32496506)
    ((42 -1 -1)
     0.749658942 0.90493652662610535d0 -0.153487816 -0.42733658842617461d0
     0.51615715 0.69182182339090703d0 0.933057427)
    ((81985529216486895 1099511627776 1125899906842624)
     0.558939278 0.84151226917950028d0 1.30476809 -0.69617715029334248d0
     -0.348658472 1.5425159471981726d0 0.971321285)))

(defkernel seed (void ((states curand-state-xorwow*) (settings int64*)))
  (let ((at (* 3 thread-idx-x))
        (state (aref states thread-idx-x)))
    (curand-init-xorwow (aref settings at) (aref settings (+ at 1)) (aref settings (+ at 2))
                        (pointer state))
    (set (aref states thread-idx-x) state)))

(defkernel draw (void ((states curand-state-xorwow*) (out double*)))
  (let ((state (pointer (aref states thread-idx-x)))
        (out (pointer (aref out (* 7 thread-idx-x)))))
    (setf (aref out 0) (curand-uniform-float-xorwow state)
          (aref out 1) (curand-uniform-double-xorwow state)
          (aref out 2) (curand-normal-float-xorwow state)
          (aref out 3) (curand-normal-double-xorwow state)
          (aref out 4) (curand-normal-float-xorwow state)
          (aref out 5) (curand-normal-double-xorwow state)
          (aref out 6) (curand-uniform-float-xorwow state))))

(deftest the-numbers-are-curand-s
  (let ((n (length *curand-draws*)))
    (with-blocks ((settings 'int64 (alexandria:mappend #'first *curand-draws*)))
      (with-memory-blocks ((states 'curand-state-xorwow n) (out 'double (* 7 n)))
        (seed states settings :block-dim n)
        (let ((saved (read-memory-block states)))
          (draw states out :block-dim n)
          (draw (write-memory-block states saved) out :block-dim n))
        (loop for actual across (read-memory-block out)
              for expected in (alexandria:mappend #'rest *curand-draws*)
              for tolerance in '#1=(0 0 5d-6 1d-14 5d-6 1d-14 0 . #1#)
              do (note (<= (abs (- actual expected)) tolerance) "~S is not ~S" actual expected))))))

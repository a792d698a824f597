;;;; Spreads heat over a plate whose edge is held at zero. Each block of threads loads its tile and
;;;; a border into shared memory. The result is checked against plain Lisp.
;;;;
;;;;     sbcl --script examples/lisp/heat.lisp [DEVICE]

(load (merge-pathnames "load-satom.lisp" *load-truename*))

(defpackage #:heat
  (:use #:common-lisp #:satom))

(in-package #:heat)

(defconstant +tile+ 16)

(defglobal rate 0.0 :constant)

(defkernel temperature (float ((plate float*) (width int) (height int) (x int) (y int)))
  (if (and (< -1 x width) (< -1 y height))
      (aref plate (+ (* y width) x))
      0))

(defkernel diffuse (void ((next float*) (plate float*) (width int) (height int)))
  (with-shared-memory ((tile float (+ +tile+ 2) (+ +tile+ 2)))
    (let ((left (* block-idx-x +tile+))
          (top (* block-idx-y +tile+)))
      (do ((row thread-idx-y (+ row +tile+))) ((>= row (+ +tile+ 2)))
        (do ((column thread-idx-x (+ column +tile+))) ((>= column (+ +tile+ 2)))
          (setf (aref tile row column)
                (temperature plate width height (+ left column -1) (+ top row -1)))))
      (syncthreads)
      (let* ((x (+ left thread-idx-x))
             (y (+ top thread-idx-y))
             (row (1+ thread-idx-y))
             (column (1+ thread-idx-x))
             (here (aref tile row column))
             (around (+ (aref tile row (1- column)) (aref tile row (1+ column))
                        (aref tile (1- row) column) (aref tile (1+ row) column))))
        (when (and (< x width) (< y height))
          (setf (aref next (+ (* y width) x)) (+ here (* rate (- around (* 4 here))))))))))

(defun diffuse-on-device (start rate steps)
  "Gives the cells row by row, and the milliseconds that a step took."
  (destructuring-bind (height width) (array-dimensions start)
    (with-memory-blocks ((plate 'float (* width height))
                         (next 'float (* width height)))
      (write-memory-block plate (sb-ext:array-storage-vector start))
      (setf (global-ref 'rate) rate)
      (with-timer (timer)
        (dotimes (step steps)
          ;; The first launch compiles.
          (when (= step 1)
            (start-timer timer))
          (diffuse next plate width height
                   :grid-dim (list (ceiling width +tile+) (ceiling height +tile+))
                   :block-dim (list +tile+ +tile+))
          (rotatef plate next))
        (stop-timer timer)
        (values (read-memory-block plate) (/ (elapsed-time timer) (1- steps)))))))

(defun diffuse-in-lisp (plate rate steps)
  (dotimes (step steps (sb-ext:array-storage-vector plate))
    (let ((next (make-array (array-dimensions plate))))
      (flet ((at (y x) (if (array-in-bounds-p plate y x) (aref plate y x) 0.0)))
        (dotimes (y (array-dimension plate 0))
          (dotimes (x (array-dimension plate 1))
            (setf (aref next y x)
                  (+ (* (- 1 (* 4 rate)) (at y x))
                     (* rate (+ (at y (1- x)) (at y (1+ x)) (at (1- y) x) (at (1+ y) x))))))))
      (setf plate next))))

(defun main (&optional (device (first (list-devices))))
  (let ((start (make-array '(45 70) :element-type 'single-float))
        (rate 0.2)
        (steps 50))
    (dotimes (cell (array-total-size start))
      (setf (row-major-aref start cell) (random 100.0)))
    (multiple-value-bind (cells time) (with-device (device) (diffuse-on-device start rate steps))
      (let ((difference (reduce #'max (map 'list (lambda (a b) (abs (- a b)))
                                           cells (diffuse-in-lisp start rate steps)))))
        (format t "A step took ~,3F ms on ~A.~%The largest difference from Lisp is ~,6F.~%"
                time device difference)
        (uiop:quit (if (< difference 1e-3) 0 1))))))

(handler-case (apply #'main (rest sb-ext:*posix-argv*))
  (satom-error (condition)
    (uiop:die 1 "~A" condition)))

;;;; One step of a gravitational simulation. A body is a FLOAT4 of its position and its mass, and
;;;; each block reads the bodies a tile at a time. The result is checked against plain Lisp.
;;;;
;;;;     sbcl --script examples/lisp/nbody.lisp [DEVICE]

(load (merge-pathnames "load-satom.lisp" *load-truename*))

(defpackage #:nbody
  (:use #:common-lisp #:satom))

(in-package #:nbody)

(defconstant +tile+ 64)
(defconstant +softening+ 0.01 "Added to each squared distance, so that close pairs stay finite.")

(defkernel without-mass (float4 ((body float4)))
  (setf (float4-w body) 0)
  body)

(defkernel pull (float4 ((body float4) (other float4)))
  (let ((toward (without-mass (- other body))))
    (* toward (float4-w other) (expt (+ (dot toward toward) +softening+) -1.5))))

(defkernel advance (void ((moved float4*) (bodies float4*) (velocities float4*) (n int) (dt float)))
  (with-shared-memory ((tile float4 +tile+))
    (let* ((i (+ (* block-idx-x +tile+) thread-idx-x))
           (body (aref bodies (min i (1- n))))
           (acceleration (float4 0 0 0 0)))
      (do ((start 0 (+ start +tile+))) ((>= start n))
        (when (< (+ start thread-idx-x) n)
          (setf (aref tile thread-idx-x) (aref bodies (+ start thread-idx-x))))
        (syncthreads)
        (dotimes (j (min +tile+ (- n start)))
          (incf acceleration (pull body (aref tile j))))
        (syncthreads))
      (when (< i n)
        (incf (aref velocities i) (* acceleration dt))
        (setf (aref moved i) (+ body (* (aref velocities i) dt)))))))

(defun advance-on-device (start dt)
  "The bodies start at rest."
  (let ((n (length start)))
    (with-memory-blocks ((moved 'float4 n) (bodies 'float4 n) (velocities 'float4 n))
      (write-memory-block bodies start)
      (advance moved bodies velocities n dt :grid-dim (ceiling n +tile+) :block-dim +tile+)
      (read-memory-block moved))))

(defun coordinates (body)
  (with-float4 (x y z mass) body
    (list x y z)))

(defun advance-in-lisp (body bodies dt)
  "Gives the new coordinates."
  (let ((position (coordinates body)))
    (dolist (other bodies position)
      (let* ((toward (mapcar #'- (coordinates other) (coordinates body)))
             (distance (sqrt (reduce #'+ (mapcar #'* toward toward) :initial-value +softening+)))
             (scale (/ (* 1d0 dt dt (float4-w other)) (expt distance 3))))
        (setf position (mapcar (lambda (x step) (+ x (* scale step))) position toward))))))

(defun main (&optional (device (first (list-devices))))
  (let* ((dt 0.1)
         (bodies (loop repeat 300
                       collect (make-float4 (random 4.0) (random 4.0) (random 4.0) (random 1.0))))
         (difference (loop for body in bodies
                           for moved across (with-device (device) (advance-on-device bodies dt))
                           maximize (loop for x in (coordinates moved)
                                          for expected in (advance-in-lisp body bodies dt)
                                          maximize (abs (- x expected))))))
    (format t "~D bodies moved on ~A.~%The largest difference from Lisp is ~,6F.~%"
            (length bodies) device difference)
    (uiop:quit (if (< difference 1e-4) 0 1))))

(handler-case (apply #'main (rest sb-ext:*posix-argv*))
  (satom-error (condition)
    (uiop:die 1 "~A" condition)))

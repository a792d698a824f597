;;;; Counts a file's bytes, with a histogram in each block's shared memory.
;;;;
;;;;     sbcl --script examples/lisp/histogram.lisp FILE [DEVICE]

(load (merge-pathnames "load-satom.lisp" *load-truename*))

(defpackage #:byte-histogram
  (:use #:common-lisp #:satom))

(in-package #:byte-histogram)

(defkernelmacro do-block-strided ((index count) &body body)
  "Shares the indices below COUNT among a block's threads."
  `(do ((,index thread-idx-x (+ ,index block-dim-x)))
       ((>= ,index ,count))
     ,@body))

(defkernel count-bytes (void ((bytes uint8*) (size int64) (counts uint64*)))
  (with-shared-memory ((bins uint 256))
    (do-block-strided (bin 256)
      (set (aref bins bin) 0))
    (syncthreads)
    (do ((i (int64 (+ (* block-idx-x block-dim-x) thread-idx-x)) (+ i (* grid-dim-x block-dim-x))))
        ((>= i size))
      (atomic-store-add (pointer (aref bins (aref bytes i))) 1 :order :relaxed :scope :block))
    (syncthreads)
    (do-block-strided (bin 256)
      (atomic-store-add (pointer (aref counts bin)) (aref bins bin) :order :relaxed))))

(defun byte-counts (octets)
  (with-memory-blocks ((bytes 'uint8 (length octets))
                       (counts 'uint64 256))
    (write-memory-block bytes octets)
    (count-bytes bytes (length octets) counts :grid-dim '(64 1 1) :block-dim '(128 1 1))
    (read-memory-block counts)))

(defun main (file &optional (device (first (list-devices))))
  (let ((octets (alexandria:read-file-into-byte-vector (uiop:parse-native-namestring file))))
    (loop for count across (with-device (device) (byte-counts octets))
          for byte from 0
          when (plusp count)
            do (format t "~3D ~D~%" byte count))))

(handler-case (if (<= 1 (length (rest sb-ext:*posix-argv*)) 2)
                  (apply #'main (rest sb-ext:*posix-argv*))
                  (uiop:die 2 "usage: sbcl --script histogram.lisp FILE [DEVICE]"))
  ((or satom-error file-error stream-error) (condition)
    (uiop:die 1 "~A" condition)))

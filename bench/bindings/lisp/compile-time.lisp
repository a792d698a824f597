;;;; Prints the CPU seconds from DEFKERNEL to the end of the first launch, for a kernel of
;;;; STATEMENTS statements with two checked accesses each. They include starting the compiler.
;;;;
;;;;     sbcl --script bench/bindings/lisp/compile-time.lisp STATEMENTS DEVICE

(load (merge-pathnames "../../../examples/lisp/load-satom.lisp" *load-truename*))

(use-package '#:satom)

(defun cpu-seconds ()
  "PoCL links in a child process."
  (loop for who in (list sb-unix:rusage_self sb-unix:rusage_children)
        sum (multiple-value-bind (ok user system) (sb-unix:unix-getrusage who)
              (assert ok)
              (/ (+ user system) 1e6))))

(defun definition (statements)
  "Its random constants keep it out of every cache."
  (let ((*random-state* (make-random-state t)))
    `(defkernel measured (void ((to float*) (from float*)))
       (let ((i (+ (* block-idx-x block-dim-x) thread-idx-x)))
         ,@(loop for k below statements
                 collect `(set (aref to (+ i ,(* 16 k)))
                               (+ (aref from (+ i ,(* 3 k))) ,(random 1.0))))))))

(destructuring-bind (count device) (rest sb-ext:*posix-argv*)
  (let ((statements (parse-integer count)))
    (with-device (device)
      (with-memory-blocks ((to 'float (* 16 statements)) (from 'float (* 16 statements)))
        (let ((start (cpu-seconds)))
          (funcall (eval (definition statements)) to from :block-dim 16)
          (synchronize-context)
          (format t "~D statements on ~A: ~,1F s~%" statements device (- (cpu-seconds) start)))))))

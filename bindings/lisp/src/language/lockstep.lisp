;;;; Rewrites a kernel so that all of a block's threads reach every barrier.
;;;;
;;;; CUDA's barrier does not wait for a thread that has returned, and kernels rely on that. OpenCL
;;;; leaves it undefined: PoCL 3.1 sends every thread down the first one's path, or crashes. So here
;;;; no thread jumps past a barrier. It notes in `skipping_to` the label that it is bound for, and
;;;; idles until it gets there. A loop turns for as long as any thread is not idle.

(in-package #:satom)

(defun holds-barrier-p (statement)
  (or (equal statement '(:barrier)) (some #'holds-barrier-p (inner-statements statement))))

(defun unless-idle (statements)
  "STATEMENTS hold no barrier. Their variables are declared outside the test, for those after."
  (let ((end (fresh-label)))
    (multiple-value-bind (declarations body) (hoist-declarations statements)
      `(,@declarations
        (:block ,end ((:if "!skipping_to" ,(divert-jumps body end "skipping_to") ())))))))

(defparameter *leave-if-all-idle*
  '((:barrier) "any_busy[0] = 0;"
    (:barrier) "if (!skipping_to) any_busy[0] = 1;"
    (:barrier) "if (!any_busy[0]) break;"))

(defun lockstep-statement (statement)
  (alexandria:destructuring-ecase statement
    ((:barrier) (list statement))
    ((:loop body) `((:loop ,(append (lockstep body) *leave-if-all-idle*))))
    ((:block label body) `(,@(lockstep body) ,(c "if (skipping_to == ~D) skipping_to = 0;" label)))
    ((:if test then else)
     (let ((end (fresh-label)) (otherwise (fresh-label)))
       (lockstep `((:block ,end
                     ((:block ,otherwise
                        (,(jump-if (c "!(~A)" test) otherwise) ,@then (:jump ,end)))
                      ,@else))))))))

(defun lockstep (statements)
  (loop while statements
        for rest = (member-if #'holds-barrier-p statements)
        unless (eq rest statements)
          append (unless-idle (ldiff statements rest))
        when rest
          append (lockstep-statement (first rest))
        do (setf statements (rest rest))))

(defun in-lockstep (statements)
  "NIL if no thread can miss a barrier of STATEMENTS as they are."
  (when (some #'holds-barrier-p (alexandria:mappend #'inner-statements statements))
    (list* "SATOM_SHARED_ARRAY(int, any_busy[1]);" '(:declare "int" "skipping_to" "0")
           (lockstep statements))))

;;;; Cuts a long kernel into functions of bounded size, which compile far more quickly.
;;;;
;;;; PoCL wraps a kernel in a loop over the block's threads. LLVM's loop passes then compare each
;;;; address in the loop with the others, and walk the branches of all the checks for each. Their
;;;; time grows with the square or the cube of a function's size, but only adds up across functions.
;;;; NVRTC has no such loop, but is as slow with the branches.

(in-package #:satom)

(defconstant +part-lines+ 64)

(defun prelude (gpu-in-parts cpu-in-parts)
  "In parts, a bulky helper such as a check is a call too, which is far quicker to compile.

PoCL takes a call with the same arguments in every thread to have the same result, though it may
hold an atomic. So LISP_OWN ties a part's result to its thread. The header ties each load in that
way, with get_local_id, for which PoCL would inline the part. Inside one, no load needs it."
  (c "#ifdef __CUDACC__
#define LISP_APART __device__ __noinline__
#define LISP_BULKY ~:[SATOM_FUNCTION~;LISP_APART~]
#define LISP_OWN(result) result
#else
#undef noinline
#define LISP_APART __attribute__((noinline))
~:[#define LISP_BULKY SATOM_FUNCTION~;#define LISP_BULKY LISP_APART
SATOM_FUNCTION int LISP_OWN(int result) {
    const volatile size_t nothing = 0;
    return result ^ (nothing & (get_local_id(0) | get_local_id(1) | get_local_id(2)));
}
#define get_local_id(axis) 0~]
#endif
#include <satom/atomic.h>
#include <stdint.h>"
     gpu-in-parts cpu-in-parts))

(defparameter *index-functions*
  '("satom_thread_index" "satom_block_index" "satom_block_size" "satom_grid_size")
  "PoCL inlines any function that calls these, so a part is passed their values.")

(defun map-statements (function statements)
  "Calls FUNCTION on each statement, at any depth."
  (dolist (statement statements)
    (funcall function statement)
    (map-statements function (inner-statements statement))))

(defun count-lines (statements)
  (let ((count 0))
    (map-statements (lambda (statement) (declare (ignore statement)) (incf count)) statements)
    count))

(defun long-for-cpu-p (statements)
  (or (> (output-accesses *output*) 100) (> (count-lines statements) 1000)))

(defun long-for-gpu-p ()
  "Without checks, NVRTC is quicker with the kernel whole."
  (> (length (output-sites *output*)) 200))

;;; Names

(defstruct (c-variable (:constructor c-variable (name type &optional read-only)) (:copier nil))
  name type read-only
  (mentions 0)
  pointed-to)

(defvar *c-variables* nil "The kernel's variables, by name.")

(defun statement-text (statement)
  (alexandria:destructuring-case (if (stringp statement) (list :line statement) statement)
    (((:line :if) text &rest bodies) (declare (ignore bodies)) text)
    ((:declare type name code) (declare (ignore type)) (c "~A ~@[~A~]" name code))))

(defun map-mentions (function statements)
  "Calls FUNCTION with each variable that STATEMENTS name, and whether they take its address."
  (flet ((word-p (char) (or (alphanumericp char) (char= char #\_))))
    (map-statements
     (lambda (statement)
       (loop with text = (or (statement-text statement) "")
             with end = 0
             for start = (position-if #'word-p text :start end)
             while start
             do (setf end (or (position-if-not #'word-p text :start start) (length text)))
                (when-let (variable (gethash (subseq text start end) *c-variables*))
                  (funcall function variable (and (plusp start)
                                                  (char= (char text (1- start)) #\&))))))
     statements)))

(defun survey (parameters statements)
  "Fills *C-VARIABLES*."
  (flet ((add (type name &optional read-only)
           (setf (gethash name *c-variables*) (c-variable name type read-only))))
    (loop for (type name) in parameters
          do (add type name t))
    (loop for (type name) in (output-shared-arrays *output*)
          do (add (c "SATOM_SHARED_PTR(~A)" type) name t))
    (dolist (name *index-functions*)
      (add nil name t))
    (map-statements (lambda (statement)
                      (when (typep statement '(cons (eql :declare)))
                        (add (second statement) (third statement))))
                    statements))
  (map-mentions (lambda (variable pointed-to)
                  (incf (c-variable-mentions variable))
                  (when pointed-to
                    (setf (c-variable-pointed-to variable) t)))
                statements))

(defun free-names (statements)
  "The variables that STATEMENTS use and do not declare, and the labels outside that they jump to."
  (let ((variables '()) (labels '()) (own '()))
    (map-mentions (lambda (variable pointed-to)
                    (declare (ignore pointed-to))
                    (pushnew variable variables))
                  statements)
    (map-statements (lambda (statement)
                      (destructuring-bind (kind &optional label name &rest rest)
                          (ensure-list statement)
                        (declare (ignore rest))
                        (case kind
                          (:declare (push (gethash name *c-variables*) own))
                          (:block (push label own))
                          (:jump (pushnew label labels)))))
                    statements)
    (flet ((outside (names) (reverse (remove-if (lambda (name) (member name own)) names))))
      (values (outside variables) (outside labels)))))

(defun outlives-p (name mentions)
  "Whether a variable of a part, whose MENTIONS are counted, may be used after it."
  (let ((variable (gethash name *c-variables*)))
    (or (c-variable-pointed-to variable)
        (< (gethash variable mentions) (c-variable-mentions variable)))))

;;; Parts

(defun passing (variable)
  "How a part gets at a variable outside: its parameters, their arguments, and its first and last
lines. It works on a copy unless a pointer might see the difference."
  (let ((name (c-variable-name variable))
        (type (c-variable-type variable)))
    (cond ((null type)
           (list (c "uint32_t ~A_0, uint32_t ~:*~A_1, uint32_t ~:*~A_2" name)
                 (c "~A(0), ~:*~A(1), ~:*~A(2)" name)
                 (c "#define ~A(axis) ~:*~A_##axis" name) (c "#undef ~A" name)))
          ((c-variable-read-only variable) (list (c "~A ~A" type name) name))
          (t (list* (c "~A *outer_~A" type name) (c "&~A" name)
                    (if (c-variable-pointed-to variable)
                        (list (c "#define ~A (*outer_~:*~A)" name) (c "#undef ~A" name))
                        (list (c "~A ~A = *outer_~:*~A;" type name)
                              (c "*outer_~A = ~:*~A;" name))))))))

(defun write-part (stream statements)
  "Writes a function that runs STATEMENTS, and gives the statements that call it. It returns the
label outside that it is bound for, or 0."
  (let ((mentions (make-hash-table :test 'eq))
        (name (fresh-name 'part))
        (end (fresh-label)))
    (map-mentions (lambda (variable pointed-to)
                    (declare (ignore pointed-to))
                    (incf (gethash variable mentions 0)))
                  statements)
    (multiple-value-bind (declarations body)
        (hoist-declarations statements (lambda (name) (outlives-p name mentions)))
      (multiple-value-bind (variables labels) (free-names body)
        (let* ((passings (mapcar #'passing variables))
               (call (c "~A(~{~A~^, ~})" name (mapcar #'second passings))))
          (format stream "LISP_APART int ~A(~:[void~;~:*~{~A~^, ~}~]) {~%"
                  name (mapcar #'first passings))
          (write-statements `(,@(remove nil (mapcar #'third passings))
                              "int bound_for = 0;"
                              (:block ,end ,(divert-jumps body end "bound_for"))
                              ,@(remove nil (mapcar #'fourth passings))
                              "return bound_for;")
                            stream 4)
          (format stream "}~2%")
          `(,@declarations
            (:declare "int" ,(c "~A_exit" name) ,(if labels (c "LISP_OWN(~A)" call) call))
            ,@(loop for label in labels
                    collect (jump-if (c "~A_exit == ~D" name label) label))))))))

(defun stays-p (statement)
  "Barriers belong in the kernel, and so do the lines that lockstep puts among them."
  (or (holds-barrier-p statement)
      (and (stringp statement) (search "any_busy" statement))))

(defun cut (stream statements)
  "Gives what is left of STATEMENTS once each run that is short enough has become a part."
  (let ((left '()) (run '()) (run-lines 0))
    (flet ((end-run ()
             (when run
               (setf left (revappend (write-part stream (reverse run)) left)))
             (setf run '() run-lines 0)))
      (dolist (statement statements)
        (let ((lines (count-lines (list statement))))
          (cond ((or (> lines +part-lines+) (stays-p statement))
                 (end-run)
                 (push (map-bodies (lambda (body) (cut stream body)) statement) left))
                (t (when (> (+ run-lines lines) +part-lines+)
                     (end-run))
                   (push statement run)
                   (incf run-lines lines)))))
      (end-run))
    (reverse left)))

(defun write-parts (stream parameters statements)
  "Writes the parts of a kernel with these C PARAMETERS, and gives its own statements."
  (let ((*c-variables* (make-hash-table :test 'equal)))
    (survey parameters statements)
    (cut stream statements)))

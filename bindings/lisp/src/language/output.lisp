;;;; The C source that a translation builds up. It is both CUDA C++ and OpenCL C.

(in-package #:satom)

(defconstant +max-shared-bytes+ (* 48 1024) "CUDA's limit for arrays whose size is in the source.")

(defstruct (output (:copier nil))
  "The lists are newest first."
  (names 0)
  (forms 0)
  helpers                               ; (name . definition)
  shared-arrays
  (shared-bytes 0)
  (sites (make-array 0 :adjustable t :fill-pointer t)) ; for *SITES*
  target-checks)                        ; functions of a kernel set, which signal what it refuses

(defvar *output*)

;;; A statement is a line of C, or one of these. The only jumps are to the end of a block around.
;;;
;;;   (:declare c-type name code-or-nil)    (:if test then else)    (:block label body)
;;;   (:barrier)                            (:loop body)            (:jump label)

(defvar *statements* '() "Those of the body being written, newest first.")

(defun c (control &rest arguments)
  "FORMAT, whatever the user has done to the printer."
  (with-standard-io-syntax
    (let ((*print-readably* nil))
      (apply #'format nil control arguments))))

(defun emit (control &rest arguments)
  (push (apply #'c control arguments) *statements*)
  nil)

(defmacro capture (&body body)
  "Gives BODY's value, and the statements that it emitted, which are held back."
  `(let ((*statements* '()))
     (values (progn ,@body) (reverse *statements*))))

(defun emit-all (statements)
  (setf *statements* (revappend statements *statements*)))

(defun emit-statement (&rest statement)
  (push statement *statements*))

(defmacro statements-of (&body body)
  `(nth-value 1 (capture ,@body)))

(defun fresh-label ()
  (incf (output-names *output*)))

(defun jump-if (test label)
  `(:if ,test ((:jump ,label)) ()))

(defmacro emit-loop ((leave-if) &body body)
  "BODY emits one turn of the loop, and calls LEAVE-IF with the code of the test that ends it."
  (with-gensyms (label)
    `(let ((,label (fresh-label)))
       (flet ((,leave-if (test) (push (jump-if test ,label) *statements*)))
         (emit-statement :block ,label (list (list :loop (statements-of ,@body))))))))

(defun identifier-part (symbol)
  "What is left of a symbol's name for a C reader to recognise it by."
  (let ((name (symbol-name symbol)))
    (substitute-if-not #\_ (lambda (char) (and (standard-char-p char) (alphanumericp char)))
                       (string-downcase (subseq name 0 (min 32 (length name)))))))

(defun fresh-name (&optional symbol)
  "The number alone makes it unique, and no keyword, macro or built-in starts this way."
  (c "v~D~@[_~A~]" (incf (output-names *output*)) (and symbol (identifier-part symbol))))

(defun helper (name template &rest substitutions)
  "Defines a C function or type once, and gives its name. SUBSTITUTIONS alternate between the
placeholders of TEMPLATE, beside $NAME, and their texts."
  (let ((name (c "lisp_~(~A~)" name)))
    (unless (assoc name (output-helpers *output*) :test #'string=)
      (loop for (placeholder text) on (list* "$NAME" name substitutions) by #'cddr
            do (setf template (uiop:frob-substrings template (list placeholder) (c "~A" text))))
      (push (cons name template) (output-helpers *output*)))
    name))

(defun declare-shared (c-type name count)
  (push (c "SATOM_SHARED_ARRAY(~A, ~A[~D]);" c-type name count) (output-shared-arrays *output*)))

(defun write-statements (statements stream indent)
  (flet ((line (control &rest arguments)
           (format stream "~v@T~A~%" indent (apply #'c control arguments)))
         (inner (body)
           (write-statements body stream (+ indent 4))))
    (dolist (statement statements)
      (alexandria:destructuring-ecase (if (stringp statement) (list :line statement) statement)
        ((:line text) (line "~A" text))
        ((:declare type name code) (line "~A ~A~@[ = ~A~];" type name code))
        ((:barrier) (line "satom_barrier();"))
        ((:jump label) (line "goto end_~D;" label))
        ((:loop body) (line "for (;;) {") (inner body) (line "}"))
        ;; C++ lets no jump pass a declaration that is in scope at the label.
        ((:block label body) (line "{") (inner body) (line "} end_~D:;" label))
        ((:if test then else)
         (line "if (~A) {" test)
         (inner then)
         (when else (line "} else {") (inner else))
         (line "}"))))))

(defun source-text (entry parameters statements cpu-statements)
  "CPU-STATEMENTS, if there are any, stand for STATEMENTS in OpenCL C."
  (with-output-to-string (stream)
    (flet ((body (statements) (write-statements statements stream 4)))
      (format stream "#include <satom/atomic.h>~%#include <stdint.h>~2%~{~A~2%~}~
                      SATOM_KERNEL void ~A(~{~%    ~A~^,~}) {~%"
              (mapcar #'cdr (reverse (output-helpers *output*))) entry parameters)
      (body (reverse (output-shared-arrays *output*)))
      (cond (cpu-statements (format stream "#ifdef __CUDACC__~%")
                            (body statements)
                            (format stream "#else~%")
                            (body cpu-statements)
                            (format stream "#endif~%"))
            (t (body statements)))
      (format stream "}~%"))))

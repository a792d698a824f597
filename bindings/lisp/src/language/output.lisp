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

(defvar *statements* '()
  "The lines of the block being written, newest first. A list among them is an inner block.")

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

(defmacro emit-block ((control &rest arguments) &body body)
  `(progn (emit "~? {" ,control (list ,@arguments))
          (push (nth-value 1 (capture ,@body)) *statements*)
          (emit "}")))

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

(defun write-statements (statements stream &optional (indent 4))
  (dolist (statement statements)
    (if (listp statement)
        (write-statements statement stream (+ indent 4))
        (format stream "~v@T~A~%" indent statement))))

(defun source-text (entry parameters statements)
  (with-output-to-string (stream)
    (format stream "#include <satom/atomic.h>~%#include <stdint.h>~2%~{~A~2%~}~
                    SATOM_KERNEL void ~A(~{~%    ~A~^,~}) {~%"
            (mapcar #'cdr (reverse (output-helpers *output*))) entry parameters)
    (write-statements (revappend (output-shared-arrays *output*) statements) stream)
    (format stream "}~%")))

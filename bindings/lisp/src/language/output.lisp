;;;; The C source that a translation builds up. It is both CUDA C++ and OpenCL C.

(in-package #:satom)

(defconstant +max-shared-bytes+ (* 48 1024) "CUDA's limit for arrays whose size is in the source.")

(defstruct (output (:copier nil))
  "The lists are newest first."
  (names 0)
  (forms 0)
  (accesses 0)
  globals                               ; (GLOBAL . the name of its C parameter)
  helpers                               ; (name . definition)
  shared-arrays                         ; (c-type name count)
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

(defun inner-statements (statement)
  (and (consp statement)
       (case (first statement)
         (:if (append (third statement) (fourth statement)))
         (:loop (second statement))
         (:block (third statement)))))

(defun map-bodies (function statement)
  "STATEMENT, with FUNCTION applied to each list of statements directly in it."
  (alexandria:destructuring-case (ensure-list statement)
    ((:if test then else) `(:if ,test ,(funcall function then) ,(funcall function else)))
    ((:loop body) `(:loop ,(funcall function body)))
    ((:block label body) `(:block ,label ,(funcall function body)))
    ((t &rest parts) (declare (ignore parts)) statement)))

(defun divert-jumps (statements end variable &optional own-labels)
  "Makes each jump that leaves STATEMENTS note its label in VARIABLE, and go to END instead."
  (loop for statement in statements
        for (kind label) = (ensure-list statement)
        if (and (eq kind :jump) (not (member label own-labels)))
          append `(,(c "~A = ~D;" variable label) (:jump ,end))
        else
          collect (map-bodies (lambda (body)
                                (divert-jumps body end variable
                                              (if (eq kind :block)
                                                  (cons label own-labels)
                                                  own-labels)))
                              statement)))

(defun hoist-declarations (statements &optional (predicate #'identity))
  "Gives the declarations of those of STATEMENTS' own variables whose names satisfy PREDICATE, and
then STATEMENTS with assignments in their place."
  (loop for statement in statements
        for (kind type name code) = (ensure-list statement)
        if (and (eq kind :declare) (funcall predicate name))
          collect `(:declare ,type ,name nil) into declarations
          and when code collect (c "~A = ~A;" name code) into body end
        else
          collect statement into body
        finally (return (values declarations body))))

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
  (push (list c-type name count) (output-shared-arrays *output*)))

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

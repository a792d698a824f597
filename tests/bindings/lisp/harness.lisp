;;;; What the suites share. test_lisp.py runs each in a process of its own.

(defpackage #:satom-tests
  (:use #:common-lisp #:satom)
  (:export #:run-suite))

(in-package #:satom-tests)

(defvar *device*)
(defvar *tests* '())
(defvar *checks* 0)
(defvar *failures* 0)

(defmacro deftest (name &body body)
  `(push (cons ',name (lambda () ,@body)) *tests*))

(defun note (passed control &rest arguments)
  (incf *checks*)
  (unless passed
    (incf *failures*)
    (let ((*print-length* 40) (*print-level* 8))
      (format t "~&  FAILED: ~?~%" control arguments))))

(defun same (a b)
  "EQL at the leaves, so that a float's type and a zero's sign count."
  (if (and (typep a 'sequence) (typep b 'sequence))
      (and (= (length a) (length b)) (every #'same a b))
      (if (typep a 'structure-object) (equalp a b) (eql a b))))

(defmacro is (form &optional (expected t))
  `(let ((actual ,form) (expected ,expected))
     (note (same actual expected) "~S gave ~S, not ~S" ',form actual expected)))

(defun check-signal (form function type texts)
  (let* ((condition (nth-value 1 (ignore-errors (values (funcall function)))))
         (report (princ-to-string condition)))
    (note (and (typep condition type) (every (lambda (text) (search text report)) texts))
          "~S should signal ~S with ~S, and signalled ~S:~%~A"
          form type texts (type-of condition) report)
    condition))

(defmacro signals (type form &rest texts)
  "FORM must signal an error of TYPE, whose report holds each of TEXTS. Gives the error."
  `(check-signal ',form (lambda () ,form) ',type (list ,@texts)))

(defmacro with-blocks (bindings &body body)
  "Each binding is (VARIABLE TYPE CONTENTS)."
  (if bindings
      (destructuring-bind (variable type contents) (first bindings)
        `(let ((contents ,contents))
           (with-memory-block (,variable ,type (length contents))
             (write-memory-block ,variable contents)
             (with-blocks ,(rest bindings) ,@body))))
      `(progn ,@body)))

(defun pointer-to (type)
  (alexandria:symbolicate type '*))

(defun wrap (type integer)
  (let* ((name (symbol-name type))
         (bits (or (parse-integer (string-left-trim "UINT" name) :junk-allowed t) 32))
         (low (ldb (byte bits 0) integer)))
    (if (and (char= (char name 0) #\I) (logbitp (1- bits) low)) (- low (ash 1 bits)) low)))

(defparameter *integer-types* '(int8 uint8 int16 uint16 int uint int64 uint64))
(defparameter *float-types* '(half float double))
(defparameter *types* `(bool ,@*integer-types* ,@*float-types*))

(defvar *tried* '() "The global names in the kernels that RUN-ROWS has run.")

(defun run-rows (inputs rows &key (safety 1))
  "Runs many forms in one kernel, since each compilation is slow. INPUTS are (VARIABLE TYPE VALUE),
and ROWS are (TYPE FORM EXPECTED [TOLERANCE])."
  (let* ((types (remove-duplicates (mapcar #'first rows)))
         (outputs (mapcar (lambda (type) (gensym (string type))) types))
         (name (gensym "ROWS"))
         (blocks (mapcar (lambda (type) (alloc-memory-block type (length rows))) types)))
    (eval `(defkernel ,name (void (,@(mapcar #'butlast inputs)
                                   ,@(mapcar #'list outputs (mapcar #'pointer-to types))))
             (declare (optimize (safety ,safety)))
             ,@(loop for (type form) in rows
                     for index from 0
                     collect `(set (aref ,(nth (position type types) outputs) ,index) ,form))))
    (apply name (append (mapcar #'third inputs) blocks))
    (alexandria:appendf *tried* (alexandria:hash-table-keys
                                 (satom::kernel-uses (gethash name satom::*kernels*))))
    (loop with results = (mapcar #'read-memory-block blocks)
          for (type form expected tolerance) in rows
          for index from 0
          for actual = (aref (nth (position type types) results) index)
          do (note (if tolerance
                       (<= (abs (- actual expected)) (* tolerance (abs expected)))
                       (same actual expected))
                   "~S gave ~S, not ~S" form actual expected))
    (mapc #'free-memory-block blocks)))

(defun untried-operators (predicate)
  (loop for name being the hash-keys of satom::*operators*
        when (and (funcall predicate name) (not (member name *tried* :test #'string=)))
          collect name))

(defun atomic-name-p (name)
  (alexandria:starts-with-subseq "ATOMIC-" name))

(defun vector-name-p (name)
  (or (string= name "DOT")
      (some (lambda (type) (search (string type) name)) '(float3 float4 double3 double4))))

(defun compile-all (sm)
  (loop for (name . kernel) in (alexandria:hash-table-alist satom::*kernels*)
        when (satom::kernel-program kernel)
          do (is (compile-kernel name :sm sm) name)))

(defun run-suite (file device &optional sm)
  "With SM, the suite's kernels are also compiled for that GPU."
  (let ((*device* device)
        (*package* (find-package '#:satom-tests)))
    (let ((sb-ext:*evaluator-mode* :interpret))
      (load file))
    (loop for (name . test) in (reverse *tests*)
          do (format t "~&~(~A~)~%" name)
             (finish-output)
             (handler-case (with-device (device) (funcall test))
               (error (condition) (note nil "~A" condition))))
    (when sm (compile-all sm))
    (format t "~&~D checks, ~D failed~%" *checks* *failures*)
    (uiop:quit (if (and (plusp *checks*) (zerop *failures*)) 0 1))))

;;;; What satom signals, and how it reads.

(in-package #:satom)

(defun phrase (control &rest arguments)
  "Formats a part of a report. Forms are cut short, since one may be huge or circular."
  (let ((*print-level* 8) (*print-length* 24) (*print-readably* nil) (*print-pretty* nil))
    (apply #'format nil control arguments)))

(define-condition satom-error (simple-error)
  ((status :initarg :status :initform :invalid-argument :reader satom-error-status)
   (cause :initarg :cause :reader satom-error-cause))
  (:documentation "Any failure of satom. The status is a keyword for libsatom's satom_status.")
  (:report (lambda (condition stream) (write-string (satom-error-cause condition) stream))))

(defun make-error (type &rest initargs &key cause &allow-other-keys)
  (apply #'make-condition type :format-control "~A" :format-arguments (list cause) initargs))

(defun raise (type &rest initargs)
  (error (apply #'make-error type initargs)))

(defun fail (control &rest arguments)
  (raise 'satom-error :cause (apply #'phrase control arguments)))

(define-condition wrong-value (satom-error type-error) ())

(defun fail-type (datum expected-type control &rest arguments)
  (raise 'wrong-value :datum datum :expected-type expected-type
                      :cause (apply #'phrase control arguments)))

(define-condition kernel-error (satom-error)
  ((name :initarg :name :initform nil :reader kernel-error-name)
   (form :initarg :form :initform nil :reader kernel-error-form)
   (origins :initarg :origins :initform '() :reader kernel-error-origins
            :documentation "The macro and function calls that led to the form, innermost first.")
   (given :initarg :given :initform '() :reader kernel-error-given)
   (accepted :initarg :accepted :initform '() :reader kernel-error-accepted)
   (fix :initarg :fix :initform nil :reader kernel-error-fix))
  (:documentation "A wrong definition or launch. GIVEN is a list of type names, ACCEPTED a list of
the lists that would do, and FIX a string. Each is NIL where it does not apply.")
  (:report report-kernel-error))

(defun report-kernel-error (condition stream)
  (with-slots (name form origins cause given accepted fix) condition
    (flet ((row (label text)
             (format stream "~%  ~10A~A" label text)))
      (format stream "~A~A" (phrase "~@[In ~S: ~]" name) cause)
      (when form (row "Form:" (phrase "~S" form)))
      (loop for origin in origins repeat 4 do (row "From:" (phrase "~S" origin)))
      (when given (row "Given:" (phrase "~A" given)))
      (when accepted
        (row "Accepted:" (phrase "~{~A~^ ~A~^ ~A~^ ~A~^~%~12@T~}" accepted)))
      (when fix (row "Fix:" fix)))))

(define-condition kernel-fault (kernel-error) ()
  (:documentation "A running kernel used an index out of range, or divided an integer by zero."))

(define-condition wrong-argument (kernel-error type-error) ())

(define-condition missing-function (kernel-error) ()
  (:documentation "The one fault that a definition may have, since a later one can put it right."))

(define-condition definition-warning (warning)
  ((name :initarg :name) (cause :initarg :cause) (effect :initarg :effect))
  (:report (lambda (condition stream)
             (with-slots (name cause effect) condition
               (format stream "~S ~A until this is put right.~%~A" name effect cause)))))

(define-condition stale-kernel (definition-warning) ()
  (:documentation "A definition changed, and a kernel that uses it no longer checks."))

(define-condition undefined-callee (definition-warning style-warning) ()
  (:documentation "A definition calls a function or macro that has not been defined yet."))

(defun edit-distance (a b)
  (let ((row (alexandria:iota (1+ (length b)))))
    (loop for x across a
          for start from 1
          do (setf row (cons start
                             (loop with left = start
                                   for y across b
                                   for (diagonal above) on row
                                   do (setf left (min (1+ left) (1+ above)
                                                      (+ diagonal (if (char= x y) 0 1))))
                                   collect left))))
    (alexandria:lastcar row)))

(defun spelling-fix (word candidates)
  "Names the candidates that WORD is likely a slip for, if there are any."
  (loop with word = (string word)
        for distance from 0 to (min 2 (floor (length word) 2))
        for near = (remove distance candidates
                           :key (lambda (candidate) (edit-distance word (string candidate)))
                           :test #'/=)
        when near
          return (if (zerop distance)
                     (phrase "write ~S, which is another symbol of the same name" (first near))
                     (phrase "did you mean ~{~A~^ or ~}?" (sort (copy-list near) #'string<)))))

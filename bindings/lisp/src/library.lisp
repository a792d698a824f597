;;;; Finds libsatom and calls it.

(in-package #:satom)

(defun library-beside (system-folder)
  "SYSTEM-FOLDER is bindings/lisp/ in a checkout, or PREFIX/share/common-lisp/source/satom/."
  (loop for folder in '("../../build/release/lib" "../../../../lib" "../../../../lib64")
        for path = (format nil "~A~A/libsatom.so.0" (uiop:native-namestring system-folder) folder)
        when (probe-file (uiop:parse-native-namestring path))
          return path))

(defun library-path ()
  (or (uiop:getenvp "SATOM_LIBRARY")
      (library-beside (asdf:system-source-directory "satom"))
      "libsatom.so.0"))

(defmacro in-foreign-code (&body body)
  "C expects floating-point traps to be masked, and the threads that it starts inherit the mask. An
interrupt waits, as unwinding through C would leave its locks held."
  `(sb-sys:without-interrupts
     (sb-int:with-float-traps-masked (:overflow :invalid :divide-by-zero :inexact :underflow)
       ,@body)))

(defvar *library*
  (let ((path (library-path)))
    (handler-case (cffi:load-foreign-library (uiop:parse-native-namestring path))
      (cffi:load-foreign-library-error (condition)
        (raise 'satom-error
               :status :unavailable
               :cause (phrase "libsatom cannot be loaded. Run `make` in the checkout, or set ~
                               SATOM_LIBRARY to the path of libsatom.so.~%~A" condition))))))

(defmacro call-for (result name &rest types-and-arguments)
  "Calls a C function. Its arguments are evaluated first, with Lisp's traps and interrupts."
  (loop for (type argument) on types-and-arguments by #'cddr
        for variable = (gensym)
        collect `(,variable ,argument) into bindings
        append `(,type ,variable) into arguments
        finally (return `(let ,bindings
                           (in-foreign-code (cffi:foreign-funcall ,name ,@arguments ,result))))))

(defun status-keyword (status)
  (or (nth status '(:ok :invalid-argument :out-of-memory :unavailable :device-error :bad-index
                    :corrupt-data :compile-error :full :interrupted))
      status))

(defun foreign-text (pointer)
  "A message may have been cut in the middle of a character, and must be readable all the same."
  (let ((babel-encodings:*suppress-character-coding-errors* t))
    (values (cffi:foreign-string-to-lisp pointer :encoding :utf-8))))

(defun last-message ()
  (foreign-text (call-for :pointer "satom_error_message")))

(defun check-status (status)
  (unless (zerop status)
    (raise 'satom-error :status (status-keyword status) :cause (last-message))))

(defmacro call (name &rest types-and-arguments)
  "Calls a C function that returns a satom_status, and signals its failure."
  `(check-status (call-for :int ,name ,@types-and-arguments)))

(defmacro call-giving (type name &rest types-and-arguments)
  "As CALL, for a function whose last parameter receives a TYPE, which is returned."
  (with-gensyms (out)
    `(cffi:with-foreign-object (,out ,type)
       (call ,name ,@types-and-arguments :pointer ,out)
       (cffi:mem-ref ,out ,type))))

(defmacro with-struct ((variable struct &rest members) &body body)
  "Binds VARIABLE to a C struct whose SIZE and MEMBERS are set, and whose other bytes are zero."
  (let ((type `'(:struct ,struct)))
    `(cffi:with-foreign-object (,variable ,type)
       (dotimes (i (cffi:foreign-type-size ,type))
         (setf (cffi:mem-aref ,variable :uint8 i) 0))
       (setf ,@(loop for (member value) on `(size (cffi:foreign-type-size ,type) ,@members)
                       by #'cddr
                     append `((cffi:foreign-slot-value ,variable ,type ',member) ,value)))
       ,@body)))

(defun read-words (list)
  (cffi:with-foreign-object (value :int)
    (loop for index from 0
          for word = (call-for :string "satom_kernel_word" :int list :size index :pointer value)
          while word
          collect (cons (alexandria:make-keyword (substitute #\- #\_ (string-upcase word)))
                        (cffi:mem-ref value :int)))))

(defparameter *words*
  (loop for name in '(:operation :type :order :scope :space)
        for list from 0
        collect (cons name (read-words list)))
  "The constants of <satom/names.h> under keywords such as :ACQ-REL, as libsatom lists them.")

(defun words (list)
  (mapcar #'car (cdr (assoc list *words*))))

(defun word-value (list word)
  (cdr (assoc word (cdr (assoc list *words*)))))

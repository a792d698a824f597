;;;; The types of kernels and memory blocks, and how their values lie in memory.

(in-package #:satom)

(defstruct (scalar (:copier nil))
  names kind bits c-name
  cffi-type
  (code 0 :type fixnum)                 ; the satom_type
  (reader nil :type function)
  (writer nil :type function))

(defstruct (record (:include scalar) (:copier nil))
  "A C struct that is held, passed and stored whole, as a scalar is. Its kind is :VECTOR or :STATE."
  definition alignment lisp-type
  component members)                    ; a vector's type of number, and their names

(defvar *records* '())

(defstruct (pointer-type (:constructor pointer-to (element space &optional dimensions)))
  "OpenCL C has no pointer that serves every memory, so the space is part of the type. DIMENSIONS
are those of a shared array that has several."
  element space dimensions)

(defun half-to-float (bits)
  (let ((exponent (ldb (byte 5 10) bits))
        (fraction (ldb (byte 10 0) bits)))
    (float-sign (if (logbitp 15 bits) -1f0 1f0)
                (case exponent
                  (0 (scale-float (float fraction 1f0) -24))
                  (31 (sb-kernel:make-single-float (logior #x7f800000 (ash fraction 13))))
                  (t (scale-float (float (+ 1024 fraction) 1f0) (- exponent 25)))))))

(defun nan-p (number)
  (and (floatp number) (sb-ext:float-nan-p number)))

(defun finite-p (number)
  (not (or (nan-p number) (and (floatp number) (sb-ext:float-infinity-p number)))))

(defun half-bits (number)
  "Rounds once, to nearest even."
  (logior (if (minusp (if (floatp number) (float-sign number) number)) #x8000 0)
          (cond ((nan-p number) #x7e00)
                ((not (finite-p number)) #x7c00)
                (t (let* ((quanta (* (abs (rational number)) (expt 2 24)))
                          (shift (max 0 (- (integer-length (floor quanta)) 11))))
                     (+ (ash shift 10) (round quanta (ash 1 shift))))))))

(macrolet ((scalars (&rest rows)
             `(list ,@(loop for (names word kind bits c-name foreign decode encode) in rows
                            collect `(make-scalar
                                      :names ',names :kind ,kind :bits ,bits :c-name ,c-name
                                      :code (word-value :type ,word)
                                      :cffi-type ',(if (eq kind :bool) '(:boolean :int8) foreign)
                                      :reader (lambda (memory index)
                                                (declare (fixnum index))
                                                (let ((x (cffi:mem-aref memory ,foreign index)))
                                                  ,(or decode 'x)))
                                      :writer (lambda (x memory index)
                                                (declare (fixnum index))
                                                (setf (cffi:mem-aref memory ,foreign index)
                                                      ,(or encode 'x))))))))
  (defparameter *scalars*
    ;; A bool is a byte of 0 or 1, since OpenCL C allows no bool in a buffer or a parameter.
    (scalars ((bool boolean) :u8 :bool 8 "uint8_t" :uint8 (/= x 0) (if x 1 0))
             ((int8 i8) :i8 :signed 8 "int8_t" :int8)
             ((uint8 u8) :u8 :unsigned 8 "uint8_t" :uint8)
             ((int16 i16) :i16 :signed 16 "int16_t" :int16)
             ((uint16 u16) :u16 :unsigned 16 "uint16_t" :uint16)
             ((int int32 i32) :i32 :signed 32 "int32_t" :int)
             ((uint uint32 u32) :u32 :unsigned 32 "uint32_t" :uint32)
             ((int64 i64) :i64 :signed 64 "int64_t" :int64)
             ((uint64 u64) :u64 :unsigned 64 "uint64_t" :uint64)
             ((half f16) :f16 :float 16 "satom_f16" :uint16 (half-to-float x) (half-bits x))
             ((float f32 single-float) :f32 :float 32 "float" :float nil (float x 1f0))
             ((double f64 double-float) :f64 :float 64 "double" :double nil (float x 1d0)))))

(defun scalar-name (scalar)
  (first (scalar-names scalar)))

(defmethod print-object ((scalar scalar) stream)
  (print-unreadable-object (scalar stream :type t)
    (princ (scalar-name scalar) stream)))

(defun find-scalar (name)
  (flet ((named-p (scalar) (member name (scalar-names scalar) :test #'string=)))
    (or (find-if #'named-p *scalars*) (find-if #'named-p *records*))))

(defun element-names ()
  (mapcar #'scalar-name (append *scalars* *records*)))

(defmacro scalar (name)
  `(load-time-value (find-scalar ',name)))

(defun parse-type (name)
  "The type that a symbol of any package names, or NIL. A pointer is taken to be to global memory."
  (when (symbolp name)
    (let ((name (symbol-name name)))
      (cond ((string= name 'void) :void)
            ((uiop:string-suffix-p name "*")
             (when-let (element (find-scalar (subseq name 0 (1- (length name)))))
               (pointer-to element :global)))
            (t (find-scalar name))))))

(defun type-name (type)
  (etypecase type
    (scalar (scalar-name type))
    (pointer-type (find-symbol (format nil "~A*" (string (type-name (pointer-type-element type))))
                               '#:satom))
    (keyword 'void)))

(defun kind-p (type &rest kinds)
  (and (scalar-p type) (member (scalar-kind type) kinds) t))

(defun integer-type-p (type) (kind-p type :signed :unsigned))
(defun float-type-p (type) (kind-p type :float))
(defun number-type-p (type) (kind-p type :signed :unsigned :float))
(defun bool-type-p (type) (kind-p type :bool))
(defun vector-type-p (type) (kind-p type :vector))

(defun scalar-bytes (scalar)
  (/ (scalar-bits scalar) 8))

(defun alignment (scalar)
  (if (record-p scalar) (record-alignment scalar) (scalar-bytes scalar)))

(defun integer-range (scalar)
  "The least and the greatest value."
  (let ((bits (scalar-bits scalar)))
    (if (eq (scalar-kind scalar) :signed)
        (values (- (ash 1 (1- bits))) (1- (ash 1 (1- bits))))
        (values 0 (1- (ash 1 bits))))))

(defun float-limit (scalar)
  "The magnitude from which a number would round to infinity."
  (ecase (scalar-bits scalar)
    (16 65520)
    (32 (load-time-value (- (expt 2 128) (expt 2 103))))
    (64 (load-time-value (- (expt 2 1024) (expt 2 970))))))

(defun holds-p (scalar value)
  "Whether a Lisp value can be stored as SCALAR. A float type rounds, but does not overflow."
  (ecase (scalar-kind scalar)
    (:bool (typep value 'boolean))
    ((:vector :state) (typep value (record-lisp-type scalar)))
    ((:signed :unsigned) (and (integerp value)
                              (multiple-value-bind (least greatest) (integer-range scalar)
                                (<= least value greatest))))
    (:float (typecase value
              (float (or (<= (if (typep value 'single-float) 32 64) (scalar-bits scalar))
                         (not (finite-p value))
                         (< (abs value) (float-limit scalar))))
              (rational (< (abs value) (float-limit scalar)))))))

(defun describe-values (scalar)
  (ecase (scalar-kind scalar)
    (:bool "T or NIL")
    ((:vector :state) (phrase "a ~A" (record-lisp-type scalar)))
    ((:signed :unsigned) (multiple-value-call #'phrase "an integer from ~D to ~D"
                           (integer-range scalar)))
    (:float "a real number within its range")))

(defun lisp-type (scalar)
  "The values that SCALAR holds, as a type specifier."
  (ecase (scalar-kind scalar)
    (:bool 'boolean)
    ((:vector :state) (record-lisp-type scalar))
    ((:signed :unsigned) `(integer ,@(multiple-value-list (integer-range scalar))))
    (:float `(real (,(- (float-limit scalar))) (,(float-limit scalar))))))

(defun element-type (name)
  "The scalar that NAME names, for the host's calls."
  (let ((type (parse-type name)))
    (unless (scalar-p type)
      (fail "~S is not an element type. Use one of ~{~A~^ ~}." name (element-names)))
    type))

(defun cffi-type (name)
  "CFFI's name for a type. A pointer is a device's address, which is an integer."
  (let ((type (parse-type name)))
    (cond ((eq type :void) :void)
          ((pointer-type-p type) :uint64)
          (t (scalar-cffi-type (element-type name))))))

(defun cffi-type-size (name)
  (cffi:foreign-type-size (cffi-type name)))

(defun array-bytes (element count)
  (unless (typep count '(integer 0))
    (fail-type count '(integer 0) "A size is a count of elements, and ~S is not." count))
  (* count (scalar-bytes element)))

(defun store-scalar (scalar value memory index)
  (unless (holds-p scalar value)
    (fail-type value (lisp-type scalar) "~S is not a value of the type ~A, which holds ~A."
               value (scalar-name scalar) (describe-values scalar)))
  (funcall (scalar-writer scalar) value memory index)
  value)

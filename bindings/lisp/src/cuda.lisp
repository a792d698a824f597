;;;; cl-cuda's contexts, devices and settings. It knows a device by its CUDA ordinal.

(in-package #:satom)

(defvar *cuda-device* nil "The ordinal that WITH-CUDA was given.")
(defvar *cuda-context* nil "The context that WITH-CUDA made.")
(defvar *cuda-stream* (cffi:null-pointer) "The CUstream for launches and timers.")
(defvar *show-messages* nil "Whether to print a line for each kernel that is compiled.")
(defvar *nvcc-options* '() "Strings that NVRTC is given.")
(defvar *nvcc-binary* "nvcc" "Has no effect, since NVRTC compiles in this process.")
(defvar *tmp-path* nil "Has no effect, since NVRTC needs no files.")

;;; Devices

(defun stand-in ()
  "The name of the device that takes the place of every GPU, if one does."
  (uiop:getenvp "SATOM_WITH_CUDA"))

(define-symbol-macro *sdk-not-found* (not (or (stand-in) (rest (list-devices)))))

(defun cuda-device (ordinal)
  (unless (typep ordinal '(integer 0))
    (fail-type ordinal '(integer 0) "~S is not the number of a GPU." ordinal))
  (handler-case (find-device (or (stand-in) (format nil "cuda:~D" ordinal)))
    (satom-error (condition)
      (raise 'satom-error
             :status (satom-error-status condition)
             :cause (phrase "~A~%~:[To run on the CPU, set SATOM_WITH_CUDA=cpu.~;~
                             The name comes from the variable SATOM_WITH_CUDA.~]"
                            condition (stand-in))))))

(defun need-gpu (device what)
  (unless (gpu-p device)
    (raise 'satom-error :status :unavailable
                        :cause (phrase "~A needs a GPU, and the device is ~A."
                                       what (device-name device)))))

(defun get-cuda-device (ordinal)
  (cuda-device ordinal)
  ordinal)

(defun init-cuda ()
  (cuda-device 0)
  (values))

(defun device-compute-capability (ordinal)
  "The major and the minor number."
  (let ((device (cuda-device ordinal)))
    (need-gpu device 'device-compute-capability)
    (floor (device-sm device) 10)))

(defun device-total-bytes (ordinal) (device-memory-bytes (cuda-device ordinal)))
(defun device-total-kbytes (ordinal) (/ (device-total-bytes ordinal) (expt 2 10)))
(defun device-total-mbytes (ordinal) (/ (device-total-bytes ordinal) (expt 2 20)))
(defun device-total-gbytes (ordinal) (/ (device-total-bytes ordinal) (expt 2 30)))

;;; Contexts

(defmacro with-cuda ((ordinal) &body body)
  "WITH-DEVICE for a GPU, or for the device that the environment's SATOM_WITH_CUDA names."
  `(let ((*cuda-device* ,ordinal))
     (with-device ((cuda-device *cuda-device*))
       (let ((*cuda-context* *context*))
         ,@body))))

(defun create-cuda-context (ordinal)
  "Gives a context, which is current in this thread until it is destroyed."
  (let ((context (open-context (cuda-device ordinal))))
    (setf (context-thread context) sb-thread:*current-thread*
          (context-outer context) *context*)
    (sb-ext:atomic-push context *created-contexts*)
    context))

(defun open-p (context)
  (and (context-p context) (context-stream context) (device-handle (context-device context))))

(defun destroy-cuda-context (context)
  "Waits for its work, and makes current again the context that was."
  (unless (open-p context)
    (fail "~S is not an open context." context))
  (unwind-protect (let ((*context* context)) (synchronize-context))
    (forget-created (lambda (created) (eq created context)))
    (close-context context))
  (values))

;;; Settings

(defun nvrtc-flags ()
  "*NVCC-OPTIONS*, less those that choose a target or only make nvcc talk."
  (unless (and (proper-list-p *nvcc-options*) (every #'stringp *nvcc-options*))
    (fail-type *nvcc-options* 'list "*NVCC-OPTIONS* must be a list of strings, and ~S is not."
               *nvcc-options*))
  (remove-if (lambda (flag)
               (member (subseq flag 0 (position #\= flag))
                       '("" "-arch" "--gpu-architecture" "-m32" "-m64" "-v" "--verbose")
                       :test #'string=))
             (alexandria:mappend #'uiop:split-string *nvcc-options*)))

(defun call-with-launch-stream (function)
  (unless (cffi:pointerp *cuda-stream*)
    (fail-type *cuda-stream* 'cffi:foreign-pointer
               "*CUDA-STREAM* must be a CFFI pointer, and ~S is not." *cuda-stream*))
  (if (cffi:null-pointer-p *cuda-stream*)
      (funcall function (current-stream))
      (let ((device (context-device (context))))
        (need-gpu device "A *CUDA-STREAM* other than the null pointer")
        (let ((stream (wrap-stream device *cuda-stream*)))
          (unwind-protect (funcall function stream)
            (destroy-stream stream))))))

(defmacro with-launch-stream ((stream) &body body)
  `(call-with-launch-stream (lambda (,stream) ,@body)))

;;;; Timers, which measure a device's work by its own clock.

(in-package #:satom)

(defstruct (timer (:include resource) (:copier nil)))

(defmethod print-object ((timer timer) stream)
  (print-resource timer stream))

(defun create-timer ()
  (let ((device (context-device (context))))
    (make-timer :device device
                :handle (call-giving :pointer "satom_timer_create"
                                     :pointer (device-handle device)))))

(defun destroy-timer (timer)
  (check-type timer timer)
  (call-for :void "satom_timer_destroy" :pointer (take-handle timer))
  nil)

(defmacro with-timer ((variable) &body body)
  `(with-resource (,variable (create-timer) destroy-timer) ,@body))

(defun start-timer (timer)
  (check-type timer timer)
  (with-launch-stream (stream)
    (call "satom_timer_start" :pointer stream :pointer (handle timer))))

(defun stop-timer (timer)
  (check-type timer timer)
  (with-launch-stream (stream)
    (call "satom_timer_stop" :pointer stream :pointer (handle timer))))

(defun elapsed-time (timer)
  "Waits for the work before STOP-TIMER, and gives the milliseconds from START-TIMER."
  (check-type timer timer)
  (float (* 1000 (call-giving :double "satom_timer_read" :pointer (handle timer))) 1f0))

(defun synchronize-timer (timer)
  (elapsed-time timer)
  nil)

(defsystem "satom"
  :description "Kernels with scoped, ordered atomics, and bulk counting calls, on a GPU or the CPU."
  :version "0.1.0"
  :license "Apache-2.0"
  :depends-on ("alexandria" "cffi")
  :pathname "src/"
  :serial t
  :components ((:file "package")
               (:file "conditions")
               (:file "library")
               (:file "types")
               (:file "records")
               (:file "context")
               (:file "cuda")
               (:file "raw-memory")
               (:file "memory")
               (:file "timers")
               (:module "language"
                :serial t
                :components ((:file "output")
                             (:file "lockstep")
                             (:file "parts")
                             (:file "terms")
                             (:file "translate")
                             (:file "pointers")
                             (:file "control")
                             (:file "vectors")
                             (:file "arithmetic")
                             (:file "maths")
                             (:file "atomics")
                             (:file "xorwow")
                             (:file "functions")))
               (:file "launch")
               (:file "define")
               (:file "globals")
               (:module "bulk"
                :serial t
                :components ((:file "arrays")
                             (:file "hll")
                             (:file "map")))))

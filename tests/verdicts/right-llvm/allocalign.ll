; ARGS: --opt opt-22 --passes instcombine
declare ptr @xm(i64 allocalign)
define ptr @f() {
  %p = call ptr @xm(i64 4096)
  ret ptr %p
}

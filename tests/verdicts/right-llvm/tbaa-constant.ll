; ARGS: --opt opt-22 --passes gvn
define i32 @f(ptr %p, ptr %q) {
  %a = load i32, ptr %p, !tbaa !0
  store i32 1, ptr %q
  %b = load i32, ptr %p, !tbaa !0
  %r = sub i32 %a, %b
  ret i32 %r
}
!0 = !{!1, !1, i64 0, i64 1}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}

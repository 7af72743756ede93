declare void @report(i64)

define i64 @victim(i64 %a, i64 %b, ptr %out) nounwind {
  %either = xor i64 %a, %b
  store i64 %either, ptr %out
  call void @report(i64 %a)
  ret i64 %b
}

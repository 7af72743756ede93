; Each load is used at once, so a pipelined core waits twice.
define void @squares(ptr %p, ptr %out) {
entry:
  %a = load i64, ptr %p
  %aa = mul i64 %a, %a
  %next = getelementptr i64, ptr %p, i64 1
  %b = load i64, ptr %next
  %bb = mul i64 %b, %b
  %sum = add i64 %aa, %bb
  store i64 %sum, ptr %out
  ret void
}

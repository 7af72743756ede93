; Is p[2] * 8 + 5 below the limit?
define i32 @below(ptr %p, i32 signext %limit) {
entry:
  %field = getelementptr i32, ptr %p, i64 2
  %x = load i32, ptr %field
  %big = mul i32 %x, 8
  %sum = add i32 %big, 5
  %fits = icmp slt i32 %sum, %limit
  br i1 %fits, label %yes, label %no
yes:
  ret i32 %sum
no:
  ret i32 100000
}

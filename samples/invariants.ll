; for (i = 0; i < *limit; i++) sum += a * b + 1 + a / b;
define i32 @total(i32 %a, i32 %b, ptr %limit, i1 %go) {
entry:
  br i1 %go, label %head, label %done
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %sum = phi i32 [ 0, %entry ], [ %more, %body ]
  %n = load i32, ptr %limit
  %again = icmp slt i32 %i, %n
  br i1 %again, label %body, label %done
body:
  %area = mul i32 %a, %b
  %size = add i32 %area, 1
  %ratio = sdiv i32 %a, %b
  %term = add i32 %size, %ratio
  %more = add i32 %sum, %term
  %next = add i32 %i, 1
  br label %head
done:
  %result = phi i32 [ 0, %entry ], [ %sum, %head ]
  ret i32 %result
}

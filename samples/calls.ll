; f(a, b) = log(a) + norm(a, b), where norm(x, y) = sq(x) + sq(y).
define i8 @f(i8 %a, i8 %b) {
entry:
  %n = call i8 @log(i8 %a)
  %d = call i8 @norm(i8 %a, i8 %b)
  %sum = add i8 %n, %d
  ret i8 %sum
}

define i8 @norm(i8 %x, i8 %y) {
entry:
  %xx = call i8 @sq(i8 %x)
  %yy = call i8 @sq(i8 %y)
  %s = add i8 %xx, %yy
  ret i8 %s
}

define i8 @sq(i8 %x) {
entry:
  %m = mul i8 %x, %x
  ret i8 %m
}

define i8 @log(i8 %n) {
entry:
  %small = icmp ult i8 %n, 2
  br i1 %small, label %done, label %more
more:
  %half = lshr i8 %n, 1
  %rest = call i8 @log(i8 %half)
  %sum = add i8 %rest, 1
  ret i8 %sum
done:
  ret i8 0
}

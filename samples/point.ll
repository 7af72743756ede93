; struct { int x, y; } p = { a, b }; int v[4]; v[i] = p.x; return p.y + v[0];
define i32 @f(i32 %a, i32 %b, i64 %i) {
entry:
  %p = alloca { i32, i32 }
  %v = alloca [4 x i32]
  store i32 %a, ptr %p
  %p.y = getelementptr i8, ptr %p, i64 4
  store i32 %b, ptr %p.y
  %x = load i32, ptr %p
  %y = load i32, ptr %p.y
  %vi = getelementptr i32, ptr %v, i64 %i
  store i32 %x, ptr %vi
  %v0 = load i32, ptr %v
  %sum = add i32 %y, %v0
  ret i32 %sum
}

; The logs beside this file are of this module. Each starts with the command that made it.
%pair = type { i32, i32 }

define internal i32 @square(i32 %0) {
  %2 = mul i32 %0, %0
  ret i32 %2
}

define i32 @sum(%pair* %0, i32 %1) {
  %3 = add i32 %1, 0
  br label %4

4:
  %5 = phi i32 [ 0, %2 ], [ %13, %8 ]
  %6 = phi i32 [ 0, %2 ], [ %12, %8 ]
  %7 = icmp slt i32 %5, %3
  br i1 %7, label %8, label %14

8:
  %9 = getelementptr %pair, %pair* %0, i32 %5, i32 1
  %10 = load i32, i32* %9
  %11 = call i32 @square(i32 %10)
  %12 = add i32 %6, %11
  %13 = add nsw i32 %5, 1
  br label %4

14:
  ret i32 %6
}

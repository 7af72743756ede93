; In C: n < 8 && (x >> n) & 1

define i1 @has_bit(i8 noundef %x, i8 noundef %n) {
entry:
  %fits = icmp ule i8 %n, 7
  %moved = lshr i8 %x, %n
  %bit = trunc i8 %moved to i1
  %both = select i1 %fits, i1 %bit, i1 false
  ret i1 %both
}

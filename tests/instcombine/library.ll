target datalayout = "e-p:64:64-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

@hello = constant [6 x i8] c"hello\00"
@help = constant [5 x i8] c"help\00"
@long = constant [12 x i8] c"a long text\00"
@empty = constant [1 x i8] zeroinitializer
@vowels = constant [6 x i8] c"aeiou\00"
@letter = constant [3 x i8] c"%c\00"
@line = constant [4 x i8] c"%s\0A\00"
@text = constant [3 x i8] c"%s\00"
@buffer = global [16 x i8] zeroinitializer

declare i64 @strlen(ptr)
declare i64 @strnlen(ptr, i64)
declare i64 @strcspn(ptr, ptr)
declare ptr @strchr(ptr, i32)
declare ptr @strrchr(ptr, i32)
declare ptr @strstr(ptr, ptr)
declare ptr @memchr(ptr, i32, i64)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare i32 @memcmp(ptr, ptr, i64)
declare ptr @memcpy(ptr, ptr, i64)
declare ptr @memset(ptr, i32, i64)
declare ptr @strcpy(ptr, ptr)
declare ptr @stpcpy(ptr, ptr)
declare ptr @strcat(ptr, ptr)
declare ptr @__memcpy_chk(ptr, ptr, i64, i64)
declare void @free(ptr allocptr) allockind("free") "alloc-family"="malloc"
declare i32 @printf(ptr, ...)
declare i32 @fprintf(ptr, ptr, ...)
declare i32 @sprintf(ptr, ptr, ...)
declare i32 @fputs(ptr, ptr)
declare i32 @isdigit(i32)
declare i32 @ffs(i32)
declare i32 @abs(i32)
declare double @floor(double)
declare double @pow(double, double)
declare void @use(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)

define i64 @constant_length() {
  %n = call i64 @strlen(ptr @hello)
  ret i64 %n
}

define i64 @capped_length() {
  %n = call i64 @strnlen(ptr @hello, i64 3)
  ret i64 %n
}

define i64 @span() {
  %n = call i64 @strcspn(ptr @hello, ptr @vowels)
  ret i64 %n
}

define i64 @length_of_choice(i1 %c) {
  %s = select i1 %c, ptr @hello, ptr @long
  %n = call i64 @strlen(ptr %s)
  ret i64 %n
}

define i64 @length_of_suffix(i64 %i) {
  %s = getelementptr inbounds i8, ptr @hello, i64 %i
  %n = call i64 @strlen(ptr %s)
  ret i64 %n
}

define i1 @is_empty(ptr %s) {
  %n = call i64 @strlen(ptr %s)
  %r = icmp eq i64 %n, 0
  ret i1 %r
}

define i64 @not_a_builtin() {
  %n = call i64 @strlen(ptr @hello) nobuiltin
  ret i64 %n
}

define i64 @freestanding() "no-builtins" {
  %n = call i64 @strlen(ptr @hello)
  ret i64 %n
}

define ptr @last_letter() {
  %p = call ptr @strrchr(ptr @hello, i32 108)
  ret ptr %p
}

define ptr @absent_text() {
  %p = call ptr @strstr(ptr @hello, ptr @help)
  ret ptr %p
}

define ptr @search_prefix(i64 %n) {
  %p = call ptr @memchr(ptr @hello, i32 111, i64 %n)
  ret ptr %p
}

define ptr @search_one_byte(ptr %s, i32 %c) {
  %p = call ptr @memchr(ptr %s, i32 %c, i64 1)
  ret ptr %p
}

define ptr @search_for_end(ptr %s) {
  %p = call ptr @strchr(ptr %s, i32 0)
  ret ptr %p
}

define ptr @search_known_length(i32 %c) {
  %p = call ptr @strchr(ptr @long, i32 %c)
  ret ptr %p
}

define i32 @compare_constants() {
  %r = call i32 @strcmp(ptr @hello, ptr @help)
  ret i32 %r
}

define i32 @compare_prefixes() {
  %r = call i32 @strncmp(ptr @hello, ptr @help, i64 3)
  ret i32 %r
}

define i32 @compare_one_byte(ptr %a, ptr %b) {
  %r = call i32 @memcmp(ptr %a, ptr %b, i64 1)
  ret i32 %r
}

define i1 @compare_with_buffer() {
  %order = call i32 @strcmp(ptr @buffer, ptr @hello)
  %r = icmp eq i32 %order, 0
  ret i1 %r
}

define ptr @copy(ptr %to, ptr %from, i64 %n) {
  %r = call ptr @memcpy(ptr %to, ptr %from, i64 %n)
  ret ptr %r
}

define ptr @fill(ptr %to, i32 %byte, i64 %n) {
  %r = call ptr @memset(ptr %to, i32 %byte, i64 %n)
  ret ptr %r
}

define ptr @append_nothing(ptr %to) {
  %r = call ptr @strcat(ptr %to, ptr @empty)
  ret ptr %r
}

define ptr @append(ptr %to) {
  %r = call ptr @strcat(ptr %to, ptr @hello)
  ret ptr %r
}

define ptr @copy_string(ptr %to) {
  %r = call ptr @strcpy(ptr %to, ptr @hello)
  ret ptr %r
}

define void @copy_without_end(ptr %to, ptr %from) {
  %r = call ptr @stpcpy(ptr %to, ptr %from)
  ret void
}

define ptr @check_passes(ptr %to, ptr %from) {
  %r = call ptr @__memcpy_chk(ptr %to, ptr %from, i64 20, i64 32)
  ret ptr %r
}

define ptr @check_fails(ptr %to, ptr %from) {
  %r = call ptr @__memcpy_chk(ptr %to, ptr %from, i64 40, i64 32)
  ret ptr %r
}

define void @free_null() {
  call void @free(ptr null)
  ret void
}

define void @print(ptr %file, ptr %s, i32 %c) {
  %a = call i32 (ptr, ...) @printf(ptr @letter, i32 %c)
  %b = call i32 (ptr, ...) @printf(ptr @line, ptr %s)
  %d = call i32 (ptr, ptr, ...) @fprintf(ptr %file, ptr @text, ptr %s)
  %e = call i32 @fputs(ptr @hello, ptr %file)
  ret void
}

define i32 @print_and_count(ptr %s) {
  %n = call i32 (ptr, ...) @printf(ptr @line, ptr %s)
  ret i32 %n
}

define i32 @format_by_copy(ptr %to) {
  %n = call i32 (ptr, ptr, ...) @sprintf(ptr %to, ptr @hello)
  ret i32 %n
}

define i32 @digit(i32 %c) {
  %r = call i32 @isdigit(i32 %c)
  ret i32 %r
}

define i32 @first_set(i32 %x) {
  %r = call i32 @ffs(i32 %x)
  ret i32 %r
}

define i32 @absolute(i32 %x) {
  %r = call i32 @abs(i32 %x)
  ret i32 %r
}

define double @round_down(double %x) {
  %p = call double @pow(double %x, double 1.0) memory(none) nounwind willreturn
  %r = call double @floor(double %p)
  ret double %r
}

define void @transfers(ptr %a, ptr %b, i64 %n) {
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %b, i64 0, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %a, ptr @long, i64 %n, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %b, i64 1, i1 false)
  call void @llvm.memset.p0.i64(ptr align 4 %b, i8 1, i64 4, i1 false)
  ret void
}

define void @empty_lifetime() {
  %a = alloca i32, align 4
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @use(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  ret void
}

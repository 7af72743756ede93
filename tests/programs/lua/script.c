// All of Lua in one file, running a script that uses each of its libraries.
#define LUA_CORE
#define LUA_LIB
#define ltable_c
#define lvm_c
#include "lprefix.h"
#include "lzio.c"
#include "lctype.c"
#include "lopcodes.c"
#include "lmem.c"
#include "lundump.c"
#include "ldump.c"
#include "lstate.c"
#include "lgc.c"
#include "llex.c"
#include "lcode.c"
#include "lparser.c"
#include "ldebug.c"
#include "lfunc.c"
#include "lobject.c"
#include "ltm.c"
#include "lstring.c"
#include "ltable.c"
#include "ldo.c"
#include "lvm.c"
#include "lapi.c"
#include "lauxlib.c"
#include "lbaselib.c"
#include "lcorolib.c"
#include "ldblib.c"
#include "liolib.c"
#include "lmathlib.c"
#include "loadlib.c"
#include "loslib.c"
#include "lstrlib.c"
#include "ltablib.c"
#include "lutf8lib.c"
#include "linit.c"

static const char script[] =
    "local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end\n"
    "local words = {}\n"
    "for word in ('the quick brown fox'):gmatch('%a+') do words[#words + 1] = word:upper() end\n"
    "table.sort(words)\n"
    "print(fib(8), table.concat(words, ','), ('%5.2f %q %x'):format(math.pi, 'a', 255), 2 ^ 0.5, 7 // 2)\n"
    "print(pcall(error, 'refused'), math.maxinteger + 1, tonumber('0x1p4'), utf8.char(233), 1e15)\n"
    "local counter = coroutine.wrap(function() for k = 1, 3 do coroutine.yield(k) end end)\n"
    "local object = setmetatable({}, {__index = function(_, key) return key .. counter() end})\n"
    "collectgarbage()\n"
    "io.write(object.a, object.b, ('x'):rep(3):gsub('x', 'yz'), '\\n')\n";

int main(void) {
  lua_State *state = luaL_newstate();
  luaL_openlibs(state);
  if (luaL_dostring(state, script))
    __builtin_unreachable();
  lua_close(state);
}

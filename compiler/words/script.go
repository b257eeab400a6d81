package words

// Script declares vocabulary() for scripts that run in a page; vocabulary.d.ts has its type.
// It is a function since the recorder may inject it twice.
const Script = "function vocabulary() {\n" +
	"  return { oneTimeCode: /" + oneTimeCode + "/i, accountChange: /" + accountChange + "|join|create|update|" + destroying + "/i };\n}\n"

// Shows a Node hook another time, user or host.
const os = require("os");
const { CANARY_OTHER_TIME: shift, CANARY_OTHER_USER: user, CANARY_OTHER_HOST: host } = process.env;

if (shift) {
  process.env.TZ = (process.env.TZ || "").replace("XYZ", "Etc/GMT");
  const realNow = Date.now;
  const now = () => realNow() + shift * 1000;
  Date.now = now;
  globalThis.Date = new Proxy(Date, {
    construct: (real, given, kind) => Reflect.construct(real, given.length ? given : [now()], kind),
    apply: (real) => new real(now()).toString(),
  });
  const formats = Intl.DateTimeFormat.prototype;
  const format = Object.getOwnPropertyDescriptor(formats, "format").get;
  Object.defineProperty(formats, "format", {
    get() {
      return (when = now()) => format.call(this)(when);
    },
  });
}
if (user) {
  const real = os.userInfo;
  os.userInfo = (options) => ({ ...real(options), username: user });
}
if (host) os.hostname = () => host;
require("module").syncBuiltinESMExports();

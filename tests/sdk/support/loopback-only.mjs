// For tests that give an SDK its production config: if firebowl fails to catch a request, it still goes nowhere.

import dns from "node:dns";

function guard(owner, method) {
  const original = owner[method];
  owner[method] = function (name, ...rest) {
    if (name !== "localhost" && name !== "127.0.0.1") throw new Error(`the test tried to look up ${name}`);
    return original.call(this, name, ...rest);
  };
}

guard(dns, "lookup");
guard(dns.promises, "lookup");
for (const method of ["resolve4", "resolve6", "resolveTxt"]) guard(dns.promises.Resolver.prototype, method);
for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) delete process.env[name];

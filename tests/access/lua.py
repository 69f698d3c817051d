"""Runs a gateway's or sidecar's script in LuaJIT, as Envoy does, with the little of Envoy's API that ours use."""

from dataclasses import replace

from lupa.luajit21 import LuaRuntime

_ENVOY = """
function(headers, body)
  local function set(_, name, value) headers[name] = value end
  local function add(_, name, value) headers[name] = (headers[name] and headers[name] .. "," or "") .. value end
  local map = {get = function(_, name) return headers[name] end, replace = set, remove = set, add = add}
  local buffer = {
    length = function() return #body end,
    getBytes = function(_, start, count) return body:sub(start + 1, start + count) end,
    setBytes = function(_, bytes) body = bytes end,
  }
  envoy_on_request({headers = function() return map end, body = function() return buffer end})
  return body
end
"""


def run_filter(script, request):
    lua = LuaRuntime()
    lua.execute(script)
    headers = lua.table_from(request.headers | {":path": request.path, ":authority": request.host})
    body = lua.eval(_ENVOY)(headers, request.body)
    return replace(request, headers={name: value for name, value in headers.items() if name[0] != ":"}, body=body)

-- For wrk: posts each line of fields in turn under a new id, and ends as serving.lua does.
dofile("bench/serving.lua")
local fields, turn = {}, 0

function init(args)
  math.randomseed(os.time())
  wrk.headers["Content-Type"] = "application/json"
  for line in io.lines(args[1]) do
    fields[#fields + 1] = line
  end
end

function request()
  turn = turn % #fields + 1
  return wrk.format("POST", nil, nil, '{"records": [{"loan_id": "A' .. math.random(1e9) .. '"' .. fields[turn] .. '}]}')
end

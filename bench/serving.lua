-- For wrk: posts each record of a file in turn, under a key, and ends with a line of figures.
local requests, turn = {}, 0

function init(args)
  wrk.headers["Content-Type"] = "application/json"
  for record in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, nil, '{"' .. args[2] .. '": [' .. record .. ']}')
  end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function done(summary, latency)
  local e = summary.errors
  print(string.format("%10.0f %8.2f %8.2f %8d", summary.requests / summary.duration * 1e6,
    latency:percentile(50) / 1e3, latency:percentile(99) / 1e3, e.connect + e.read + e.write + e.status + e.timeout))
end

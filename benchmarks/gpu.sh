#!/usr/bin/env bash
# The GPU tests, then a 30 s fit of each reference flow. Ends within 8 minutes, and needs neither VTK nor an install.
# Fill PACKED first, on a machine with VTK:  python benchmarks/accuracy.py FLOWS --packed PACKED --pack-only
# Further arguments go to accuracy.py, such as --cases flower --seconds 300. Results go to $OUT.
set -uo pipefail
if [ $# -lt 2 ]; then
    echo "Usage: $0 FLOWS PACKED [options of accuracy.py]" >&2
    exit 2
fi
flows=$1 packed=$2
shift 2
root=$(cd "$(dirname "$0")/.." && pwd)
python=${PYTHON:-python3}
results=${OUT:-build/benchmarks}/gpu.jsonl
export PYTHONPATH=$root${PYTHONPATH:+:$PYTHONPATH}

# Without this the tests would skip, and pass.
"$python" -c "
import sys, torch
torch.cuda.is_available() or sys.exit('PyTorch finds no CUDA device here.')
print(torch.cuda.get_device_name(), 'with PyTorch', torch.__version__)" || exit

status=0
# The other tests' fixtures may need packages that a GPU node lacks.
timeout 110 "$python" -m pytest -q --noconftest "$root/tests/test_gpu.py" || status=1
timeout $((465 - SECONDS)) "$python" "$root/benchmarks/accuracy.py" "$flows" --packed "$packed" --results "$results" \
    --contenders hfm-vtk --device cuda --seconds 30 --seeds 1 "$@"
case $? in
0) ;;
124)
    echo "Time ran out. These fits had finished:"
    "$python" "$root/benchmarks/accuracy.py" --report --results "$results"
    status=1
    ;;
*) status=1 ;;
esac
exit $status

# The quickest answers: decode is one replica, tensor parallel over two nodes.
extends: ../bases/deepseek-v4-gb200.yaml
decode: { tp: 8, enable-expert-parallel: false, args: { max-num-seqs: 64 } }
benchmark: { concurrency: [1, 4, 16] }

package trace

// textPrograms print, filter or look, and mostly change nothing.
var textPrograms = []program{
	{names: "echo print", readOnly: true, does: echo},
	{names: "cat gcat", readOnly: true, operands: prints},
	{names: "grep egrep fgrep ggrep zgrep", flags: grepFlags, readOnly: true, does: grep},
	{names: "rg ag ack ugrep", flags: ripgrepFlags, readOnly: true, unless: "--pre --hostname-bin", does: grep},
	{names: "head tail ghead gtail", flags: "-n,--lines= -c,--bytes= -s= --pid=", readOnly: true, operands: filters},
	{names: "ls", flags: "-I,--ignore= -w=", readOnly: true, does: listNames},
	{names: "sed gsed", flags: "-i,--in-place? -e,--expression= -f,--file= -l=", readOnly: true, unless: "-f", does: sed},
	{names: "awk gawk mawk nawk", flags: "-F= -v= -f,--file= -i,--include= -e=", readOnly: true, unless: "-f", does: awk},
	{names: "jq gojq jaq", flags: "--arg== --argjson== --slurpfile== --rawfile== --indent= -f,--from-file= -L=", readOnly: true,
		reads: "--rawfile --slurpfile", does: query},
	{names: "yq", flags: "-i,--inplace,--in-place -o,--output-format= -p,--input-format= -I= --arg== -f,--from-file=", readOnly: true, does: query},
	{names: "cut", flags: "-d,--delimiter= -f,--fields= -c= -b=", readOnly: true, operands: filters, does: cut},
	{names: "sort gsort shuf", flags: "-o,--output= -k,--key= -t= -S= -T= -n? -i?", readOnly: true, unless: "--compress-program", operands: filters, writes: "-o"},
	{names: "uniq", flags: "-f= -s= -w=", readOnly: true, does: inputAndOutput},
	{names: "xxd", flags: "-r,-revert -l= -s= -c= -g= -o=", readOnly: true, does: inputAndOutput},
	{names: "tr", readOnly: true, does: func(r *run) { r.filter(nil) }},
	{names: "tac nl less more most bat batcat od hexdump hd strings column fold fmt pr paste join comm expand unexpand look " +
		"diff3 sdiff colordiff delta difft envsubst tsort col glow csvlook",
		flags: "-w= -d= --line-range= --language=", readOnly: true, operands: filters},
	{names: "json.tool", flags: "--indent=", readOnly: true, does: inputAndOutput},
	{names: "diff", flags: "-r,--recursive -q,--brief -x,--exclude= -U= -C= -I= --label=", readOnly: true, does: diff},
	{names: "iconv", flags: "-f= -t= -o,--output=", readOnly: true, operands: filters, writes: "-o"},
	{names: "base64 base32 basenc", flags: "-d,-D,--decode -w,--wrap= -i,--input= -o,--output=", readOnly: true, reads: "-i", writes: "-o", does: recode},
	{names: "rev zcat bzcat xzcat zstdcat uudecode", readOnly: true, operands: decodes},
	{names: "stat", flags: "-c,--format,--printf=", readOnly: true, operands: summarises, does: testsPresence},
	{names: "wc cmp file cksum sum md5 md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum b2sum", readOnly: true, operands: summarises},
	{names: "printf", readOnly: true, does: printf},
	{names: "pwd", readOnly: true, does: func(r *run) { r.succeed(r.cmd.Dir + "\n") }},
	{names: "dirname basename realpath readlink greadlink", flags: "-s= --relative-to=", readOnly: true, does: pathOutput},
	{names: "date gdate", flags: "-s,--set= -d,--date= -r= -v= -f=", readOnly: true, unless: "-s", does: shortWord},
	{names: "uuidgen nproc seq arch uname id expr", readOnly: true, does: shortWord},
	{names: "whoami", readOnly: true, does: func(r *run) { r.succeed(r.Getenv(r.cmd.Origin, "USER") + "\n") }},
	{names: "which type", readOnly: true, does: which},
	{names: "tree", flags: "-o= -L= -I= -P=", readOnly: true, writes: "-o"},
	{names: "true false test [ sleep wait jobs hash whereis whatis apropos man info help tldr printenv locale tty groups who w " +
		"hostname uptime free vmstat df du ps pgrep pidof pstree top lsof netstat ss lsblk lscpu findmnt getconf getent sw_vers cal bc yes clear " +
		"tput eza exa lsd dust tokei cloc locate mdfind nm otool ldd readelf objdump journalctl alias umask ulimit times dirs history",
		readOnly: true, unless: "--vacuum-time --vacuum-size --rotate"},

	// Tools that are mostly mutations, with the subcommands that are not.
	{names: "go", subcommands: "version doc list help env", readOnly: true, unless: "-w -u", does: goSetting},
	{names: "npm pnpm yarn pip pip3 brew", subcommands: "ls list view info show outdated why freeze search", readOnly: true},
	{names: "docker podman", subcommands: "ps images logs inspect version info compose+ps compose+logs system+df volume+ls", flags: dockerFlags, readOnly: true},
	{names: "kubectl oc", subcommands: "get describe logs top version explain", flags: kubectlFlags, readOnly: true},
	{names: "systemctl", subcommands: "status show is-active is-enabled list-units cat", readOnly: true},
	{names: "gh glab", subcommands: "*+view *+list *+diff *+checks *+status search", flags: "-R,--repo=", readOnly: true, unless: "-X --method"},
	{names: "interlock", subcommands: "status doctor explain log replay lint help policy+list policy+check policy+show policy+schema " +
		"roles+lint contracts+lint contracts+check docs+verify gates+audit",
		flags: "--policy= --state=", readOnly: true},
}

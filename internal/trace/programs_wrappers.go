package trace

// wrappers run the command that follows their own arguments. A readOnly one adds
// nothing to what that command does.
var wrappers = []program{
	{names: "sudo doas pkexec run0", readOnly: true, operands: runs, chdir: "-D", does: sudo,
		flags: "-u,--user= -g,--group= -C= -D,--chdir= -h,--host= -p,--prompt= -R= -T= -U= -r= -t= --preserve-env? -s,-i,--shell,--login -e,--edit"},
	{names: "env genv cross-env", flags: "-u,--unset= -C,--chdir= -S,--split-string= -a,--argv0= -P= -i,--ignore-environment", readOnly: true, operands: runs, chdir: "-C"},
	{names: "timeout gtimeout", flags: "-s,--signal= -k,--kill-after=", readOnly: true, operands: runs, skip: 1},
	{names: "nice ionice", flags: "-n,--adjustment,--classdata= -c,--class= -p=", readOnly: true, operands: runs},
	{names: "time gtime", flags: "-f,--format= -o,--output=", readOnly: true, unless: "-o", operands: runs},
	{names: "stdbuf gstdbuf", flags: "-i,--input= -o,--output= -e,--error=", readOnly: true, operands: runs},
	{names: "nohup setsid unbuffer chronic command builtin exec busybox toybox shx eatmydata fakeroot torsocks catchsegv", readOnly: true, operands: runs},
	{names: "caffeinate", flags: "-t= -w=", readOnly: true, operands: runs},
	{names: "proxychains proxychains4", flags: "-f=", readOnly: true, operands: runs},
	{names: "taskset chrt gosu su-exec setarch faketime", readOnly: true, operands: runs, skip: 1},
	{names: "chroot", flags: "--userspec= --groups=", operands: runs, skip: 1},
	{names: "flock", flags: "-w,--timeout,--wait= -E= -c,--command=", operands: runs, skip: 1, script: "-c"},
	{names: "strace ltrace", flags: "-o= -e= -p= -s= -u= -E= -P= -a=", operands: runs},
	{names: "valgrind unshare firejail systemd-inhibit dbus-run-session", operands: runs},
	{names: "nsenter systemd-run setpriv", flags: "-t,--target= -u,--unit? -p,--property? --uid= --reuid= --regid=", operands: runs},
	{names: "xvfb-run", flags: "-s,--server-args= -n= -f= -e=", operands: runs},
	{names: "su runuser sg script", flags: "-c,--command= -s,--shell= -u,--user= -g= -G=", operands: runs, skip: 1, script: "-c"},
	{names: "watch", flags: "-n,--interval= -x,--exec -d,--differences?", readOnly: true, operands: runsText},
	{names: "entr spring", operands: runs},
	{names: "hyperfine concurrently", flags: "-w,--warmup= -r,--runs= -n,--names= -c,--prefix-colors= -p,--prepare=", does: eachAsText},
	{names: "tmux", subcommands: "new new-session new-window neww split-window splitw run-shell", flags: "-s= -n= -t= -c= -x= -y= -e= -L= -S=", operands: runsText, chdir: "-c"},
	{names: "tmux", subcommands: "send-keys send", flags: "-t= -L= -S=", does: sendKeys},
	{names: "screen", flags: "-S= -c= -t=", operands: runs},
	{names: "xargs gxargs", readOnly: true, does: xargs},
	{names: "parallel", readOnly: true, does: parallel},
	{names: "k3s k0s microk8s minikube", subcommands: "kubectl", does: bundled},
	{names: "ddev lando", subcommands: "mysql psql", does: bundled},
	{names: "cmake", does: cmakeCommand},
	{names: "rtk", subcommands: "proxy err test summary", readOnly: true, operands: runs},
	{names: "rtk", subcommands: "read", readOnly: true, operands: filters},
	{names: "rtk", readOnly: true, operands: runs},

	// Package and environment managers.
	{names: "npx bunx pnpx", flags: "-p,--package= -c,--call= -w,--workspace= --prefix=", operands: runs, script: "-c"},
	{names: "npm pnpm yarn bun", subcommands: "exec dlx x", flags: nodeFlags, operands: runs, chdir: "-C", script: "--call"},
	{names: "bundle bundler rbenv pyenv asdf opam stack cabal composer fnm corepack", subcommands: "exec", operands: runs},
	{names: "uv", subcommands: "run tool+run", flags: uvFlags, operands: runs, chdir: "--directory"},
	{names: "uvx", flags: uvFlags, operands: runs},
	{names: "poetry pipenv pdm hatch rye pipx pixi devbox volta railway", subcommands: "run", flags: "-C,--directory= --spec= -e,--environment= -s,--service=", operands: runs, chdir: "-C"},
	{names: "conda mamba micromamba", subcommands: "run", flags: "-n,--name= -p,--prefix= --cwd=", operands: runs, chdir: "--cwd"},
	{names: "direnv", subcommands: "exec", operands: runs, skip: 1},
	{names: "mise rtx aws-vault chamber", subcommands: "exec x", flags: "-c,--command=", does: afterDashes},
	{names: "doppler op infisical dotenvx", subcommands: "run", flags: "-c,--command?", does: afterDashes},
	{names: "dotenv", flags: "-e,-f= -v= -c=", operands: runs},
	{names: "nix", subcommands: "develop shell", does: nixCommand},
	{names: "nix-shell", flags: "--run,--command=", does: func(r *run) { r.runText(r.args.Value("--run")) }},
}

const (
	nodeFlags = "-C,--prefix,--cwd,--dir= -F,--filter= -p,--package= --call= -r,--recursive --workspaces,-ws --ignore-scripts -g,--global"
	uvFlags   = "--with= --with-requirements= -p,--python= --from= --project= --directory= --package= --extra= --group= --env-file= --index= -m,--module"
)

// runners run code: their own arguments, standard input or a file.
var runners = []program{
	{names: "bash sh zsh dash ksh mksh ash fish", readOnly: true, does: runShell},
	{names: "python pypy", does: python},
	{names: "npm pnpm yarn", flags: nodeFlags, does: packageScript},
	{names: "run-s run-p npm-run-all", does: eachScript},
	{names: "turbo lerna", flags: "-F,--filter,--scope= --concurrency= --dry,--dry-run?", does: inEachPackage},
	{names: "bun", flags: nodeFlags, does: bun},
	{names: "node nodejs tsx ts-node", does: node},
	{names: "deno", subcommands: "eval run", does: deno},
	{names: "ruby perl", does: rubyOrPerl},
	{names: "php", does: php},
	{names: "pwsh powershell osascript", does: foreign},
	{names: "make gmake", does: runMake,
		flags: "-C,--directory= -f,--file,--makefile= -n,-q,--dry-run,--just-print -I= -o= -W= -j,--jobs? -l? -B,--always-make"},
}

const (
	dockerFlags = "-H,--host= -c,--context= --config= -f,--file= -p,--project-name= --project-directory= --profile= --env-file= " +
		"-e,--env= -u,--user= -w,--workdir= --index= --detach-keys="
	kubectlFlags = "-n,--namespace= --context= --kubeconfig= --cluster= --user= -c,--container= -s,--server= --as="
)

// networkPrograms talk to other hosts, or run commands there.
var networkPrograms = []program{
	{names: "curl", flags: curlFlags, readOnly: true, unless: "-d --data-raw -F -T -K", does: curl},
	{names: "wget", flags: wgetFlags, readOnly: true, unless: "--post-data --post-file --method", does: wget},
	{names: "http https xh xhs", flags: "-o,--output= -a,--auth= -A= --session= -p=", writes: "-o", does: httpie},
	{names: "ssh autossh mosh", does: ssh},
	{names: "sshpass", flags: "-p= -f= -d= -P=", operands: runs},
	{names: "scp", flags: "-r -i= -P= -o= -F= -J= -l= -c= -S=", does: transfer},
	{names: "rsync", flags: rsyncFlags, does: transfer},
	{names: "nc ncat netcat telnet sftp ftp", flags: "-w= -p= -i= -P= -o= -q= -b=", does: socket},
	{names: "ping ping6 dig nslookup host whois traceroute", flags: "-c= -t= -W= -w= -i= -p=", readOnly: true, does: lookUpHosts},
	{names: "docker podman nerdctl", subcommands: "exec container+exec compose+exec compose+run", flags: dockerFlags, does: inContainer},
	{names: "docker podman nerdctl", subcommands: "run container+run", flags: dockerFlags, does: inNewContainer},
	{names: "heroku", subcommands: "run", flags: "-a,--app= -r,--remote= -s= -e=", does: onPlatform},
	{names: "fly flyctl", subcommands: "ssh+console", flags: "-a,--app= -C,--command= -u=", does: onPlatform},
	{names: "gcloud", subcommands: "compute+ssh", flags: "-C,--command= --zone= --project=", does: onMachine},
	{names: "vagrant", subcommands: "ssh", flags: "-C,-c,--command=", does: onMachine},
	{names: "docker-compose podman-compose", subcommands: "exec run", flags: dockerFlags, does: inContainer},
	{names: "docker podman kubectl oc", subcommands: "cp compose+cp", flags: kubectlFlags, does: transfer},
	{names: "kubectl oc", subcommands: "exec rsh", flags: kubectlFlags, does: inContainer},
	{names: "aws", subcommands: "s3+cp s3+sync s3+mv", flags: "-r,--recursive --profile= --region= --endpoint-url= --exclude= --include= --acl=", does: transfer},
	{names: "gsutil rclone gcloud", subcommands: "cp rsync copy copyto sync storage+cp compute+scp", flags: "-r,-R,--recursive --exclude= --zone= --project=", does: transfer},
	{names: "gh glab", subcommands: "pr+checkout mr+checkout", flags: "-f,--force -b,--branch= -R,--repo=", does: checkOutRequest},
	{names: "gh glab", flags: "-F,--body-file,--field,--notes-file= -b,--body,-f,--raw-field= --input= -R,--repo= -d,--desc? -t,--title=", does: forge},
	{names: "pbcopy xclip xsel wl-copy clip.exe mail mailx sendmail", does: func(r *run) { r.Show(r.cmd.Stdin + r.inputs(r.args.Operands)) }},
}

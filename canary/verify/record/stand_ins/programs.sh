# Stands in for the program $name, which is really at $real. The lines that set both come first.
case $name in
date)
    # A date that is stated, or that is a file's, is moved by the time zone alone.
    case " $* " in *" -"[drfjv]* | *" -u"[drfjv]* | *" --date"* | *" --ref"*) exec "$real" "$@" ;; esac
    moment=$(($("$real" +%s) + CANARY_OTHER_TIME))
    "$real" -d @0 >/dev/null 2>&1 && exec "$real" -d "@$moment" "$@"
    exec "$real" -r "$moment" "$@"
    ;;
whoami | logname) echo "$CANARY_OTHER_USER" ;;
id) "$real" "$@" | sed "s/$("$real" -un)/$CANARY_OTHER_USER/g" ;;
hostname) echo "$CANARY_OTHER_HOST" ;;
uname)
    case " $* " in *" -"*[na]*) ;; *) exec "$real" "$@" ;; esac
    "$real" "$@" | sed "s/$("$real" -n)/$CANARY_OTHER_HOST/"
    ;;
esac
